"""What a format says about a sheet: where its values are and what they mean."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from warehouse.config.catch import CatchUnit, Position


@dataclass(frozen=True)
class Layout:
    """Columns are named as in `Sheet`. Expressions see them as numbers, except for `words`; null is unknown."""

    time: Sequence[str]  # a date; or a year, a month and perhaps a day
    place: Sequence[str]  # latitude and longitude; or a CWP code
    position: Position
    side: pl.Expr  # of the squares, in degrees; 0 for points
    effort: pl.Expr
    effort_unit: str
    catch: Mapping[str, pl.Expr]  # by species, in upper case
    catch_unit: CatchUnit
    labels: Mapping[str, str]  # the columns that tell rows at one time and place apart, by a name that files share
    vessel: str | None = None
    set_code: str | None = None
    species: str | None = None  # where a set has a row per species
    signed: Mapping[str, pl.Expr] = field(default_factory=dict)  # `lat` or `lon`, where its sign is written apart
    words: Collection[str] = ()
    one_row_per_stratum: bool = False  # published totals, as opposed to sets
    hooks_counted_in: int = 1
    keep: Mapping[str, Collection[str]] = field(default_factory=dict)  # the values that a column must have
    left_out: Mapping[str, pl.Expr] = field(default_factory=dict)  # other rows that do not count, by reason
    refused: Mapping[str, pl.Expr] = field(default_factory=dict)  # rows that refuse the sheet; these see `lat`, `lon`

    @property
    def unit(self) -> str:
        per = "1000 hooks" if self.effort_unit == "hooks" else self.effort_unit.removesuffix("s")
        return f"{self.catch_unit} per {per}"

    @property
    def effort_divisor(self) -> float:
        return 1000 / self.hooks_counted_in if self.effort_unit == "hooks" else 1

    @property
    def amounts(self) -> list[str]:
        used = {column for value in (self.effort, *self.catch.values()) for column in value.meta.root_names()}
        return sorted(used - set(self.words))


def total(columns: Collection[str]) -> pl.Expr:
    return pl.sum_horizontal(sorted(columns), ignore_nulls=False)
