"""One catch source of a fishery as models take it: on its own squares, with its sets so far, and standardised."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from flows.ingesting.standardising import as_strata
from models.catchability.standardising import standardised
from models.catchability.strata import Strata
from models.history import Catch, SoFar
from warehouse.config.catch import CatchSource
from warehouse.features.arrays import Arrays
from warehouse.ingest.sets.completeness import period_ends
from warehouse.ingest.sets.gridding import as_source_sees
from warehouse.ingest.sets.strata import factors_of, strata_of


@dataclass(frozen=True)
class CatchData:
    """Periods count as in `arrays`, and only the sets from `before` that day are known."""

    arrays: Arrays
    source: str
    settings: CatchSource
    hidden: int
    before: date

    @cached_property
    def nominal(self) -> Catch:
        arrays, squares = self.arrays, self._squares
        catch = Catch(*squares.catch(self.source), hidden=self.hidden)
        if self.source == f"catch.{arrays.fishery.catch}":
            early = period_ends(arrays.db, self.source, arrays.fishery.calendar).filter("stops_early")["period"]
            return replace(catch, stops_early=tuple(early - arrays.first_period), so_far=self._so_far())
        if squares.fishery is arrays.fishery:
            return catch
        square = squares.fishery.grid.cell_of(pl.col("lat"), pl.col("lon")).fill_null(-1)
        square_of = np.where(arrays.is_sea(), arrays.fishery.grid.centres().select(square).to_series(), -1)
        known = np.where(np.isin(np.arange(catch.cpue.shape[1]), square_of), 1, np.nan)  # squares with sea in the box
        return replace(catch, effort=catch.effort * known, cpue=catch.cpue * known, square_of=square_of)

    def standardised(self, catch: Catch, first_issue: int, last_issue: int) -> Catch:
        """`catch` is the nominal one, maybe cut short or later than usual."""
        if not self._factors or not len(self._strata.period):
            return catch
        return standardised(catch, self._strata, _known_end(catch, first_issue), _known_end(catch, last_issue))

    def fleet_as_of(self, catch: Catch, issue: int) -> date | None:
        """The last period of the year whose mean is the average vessel of a fold that starts at this issue."""
        known = catch.before(issue - catch.hidden).with_so_far()
        return self.arrays.fishery.calendar.start(self.arrays.first_period + known.end - 1) if self._factors else None

    @cached_property
    def _squares(self) -> Arrays:
        return replace(self.arrays, fishery=as_source_sees(self.arrays.db, self.source, self.arrays.fishery))

    @cached_property
    def _factors(self) -> list[str]:
        return factors_of(self.arrays.db, self.source, self.settings)

    @cached_property
    def _strata(self) -> Strata:
        fishery = self._squares.fishery
        rows = strata_of(self.arrays.db, self.source, fishery, self._factors, before=self.before)
        return as_strata(rows, fishery, self.arrays.first_period)

    def _so_far(self) -> SoFar | None:
        arrays, start = self.arrays, self.arrays.fishery.calendar.start(self.arrays.end)
        if self.before <= start:
            return None
        rows = strata_of(arrays.db, self.source, arrays.fishery, [], start, self.before)
        if rows.is_empty() or rows["is_monthly"].any():  # a month's total may hold later days
            return None
        effort, catch = np.full((2, arrays.fishery.grid.size), np.nan)
        effort[rows["cell"]], catch[rows["cell"]] = rows["effort"], rows["catch"]
        issue = arrays.end - arrays.first_period
        return SoFar(issue, effort, catch / effort, issue)


def _known_end(catch: Catch, issue: int) -> int:
    return issue - catch.hidden + bool(catch.so_far and catch.so_far.period == issue)
