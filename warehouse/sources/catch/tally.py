"""One pass over a sheet, which feeds every fishery."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.errors import Refusal
from warehouse.sources.catch.gridding import Gridding
from warehouse.sources.catch.records import Records, catch_of
from warehouse.sources.catch.screening import Screening

FEWEST_TELLING_MONTHS = 6


@dataclass(frozen=True)
class Tally:
    sums: dict[str, pl.DataFrame]  # by fishery
    days: pl.Series  # those with a sound row
    sound: int
    blanks: Counter[str]  # by catch column, as are the zeros
    zeros: Counter[str]
    left_out: Counter[str]  # by reason
    quarantine: pl.DataFrame


def tally_sheet(
    records: Records, number: int, fisheries: Mapping[str, Fishery], copies: pl.Series | None = None
) -> Tally:
    """`copies` are the lines to skip."""
    screening = Screening(records)
    griddings = [Gridding(name, fishery, records, number) for name, fishery in fisheries.items()]
    catches = sorted({catch_of(fishery.species) for fishery in fisheries.values()})
    days, sound = pl.Series("day", dtype=pl.Date), 0
    blanks: Counter[str] = Counter()
    zeros: Counter[str] = Counter()
    for rows in screening.sound_rows():
        if copies is not None and not rows.is_empty():
            lines = rows["line"]
            rows = rows.filter(~lines.is_in(copies.filter(copies.is_between(lines[0], lines[-1])).implode()))
        days = pl.concat([days, rows["day"].unique()]).unique()
        sound += rows.height
        blanks.update({catch: rows[catch].null_count() for catch in catches})
        zeros.update({catch: int((rows[catch] == 0).sum()) for catch in catches})
        for gridding in griddings:
            gridding.add(rows)
    _refuse_months_dated_as_days(records, days, fisheries)

    left_out = screening.left_out
    left_out["already counted"] = 0 if copies is None else len(copies)
    left_out.update({f"{catch} unknown": count for catch, count in blanks.items()})
    left_out.update({f"square too large for the cells of {each.name}": each.too_large for each in griddings})
    sums = {gridding.name: gridding.sums() for gridding in griddings}
    return Tally(sums, days, sound, blanks, zeros, +left_out, screening.quarantine)


def _refuse_months_dated_as_days(records: Records, days: pl.Series, fisheries: Mapping[str, Fishery]) -> None:
    finer = [name for name, fishery in fisheries.items() if fishery.period != "month"]
    if finer and len(days) >= FEWEST_TELLING_MONTHS and (days.dt.day() == 1).all():
        raise Refusal(
            f"{records.sheet.name}: every date is the first of a month, so these are monthly totals, which cannot "
            f'be shared out among the 8-day periods of {finer[0]}. Set period = "month".'
        )
