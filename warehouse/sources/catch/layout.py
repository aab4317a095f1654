"""What a format says about a sheet: where its values are and what they mean."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from warehouse.config.catch import CatchSource, CatchUnit, EffortUnit, Position
from warehouse.errors import Refusal
from warehouse.sources.catch.sheet import Sheet


@dataclass(frozen=True)
class Layout:
    """Columns are named as in `Sheet`. Expressions see theirs as numbers, and give null for unknown."""

    time: Sequence[str]  # a date; or a year, a month and perhaps a day
    place: Sequence[str]  # latitude and longitude; or a CWP code
    position: Position
    side: float  # of the squares, in degrees; 0 for points
    effort: pl.Expr
    effort_unit: EffortUnit
    catch: Mapping[str, pl.Expr]  # by species, in upper case
    catch_unit: CatchUnit
    identity: Mapping[str, str]  # the columns that tell rows at one time and place apart, by a name that files share
    one_row_per_stratum: bool = False  # published totals, as opposed to sets
    hooks_counted_in: int = 1
    keep: Mapping[str, Collection[str]] = field(default_factory=dict)  # the values that a column must have
    same: Sequence[str] = ()  # two columns that must agree, as a row's first and last month

    @property
    def unit(self) -> str:
        return f"{self.catch_unit} per " + {"hooks": "1000 hooks", "days": "day", "sets": "set"}[self.effort_unit]

    @property
    def effort_divisor(self) -> float:
        return 1000 / self.hooks_counted_in if self.effort_unit == "hooks" else 1

    @property
    def amounts(self) -> list[str]:
        return sorted({column for value in (self.effort, *self.catch.values()) for column in value.meta.root_names()})


@dataclass(frozen=True)
class Format:
    headers: Callable[[CatchSource], Collection[str]]  # a sheet with over half of these names holds data
    layout: Callable[[Sheet, CatchSource, Collection[str]], Layout | None]  # for those species; None skips the sheet


def total(columns: Collection[str]) -> pl.Expr:
    return pl.sum_horizontal(columns, ignore_nulls=False)


def unknown_species(where: str, code: str, known: Collection[str]) -> Refusal:
    return Refusal(f"{where}: there is no species {code}. Set the fishery's species to one of {', '.join(known)}.")
