"""Turns what the warehouse holds of a fishery into the `History` that models take."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from flows.forecasting.catches import CatchData
from flows.runtime.run import Run, current_run
from flows.runtime.tasks import step
from models.history import Field, History
from models.interface import Features, Patch
from models.series import Series
from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.features.arrays import Arrays
from warehouse.features.tables import patch_centres
from warehouse.ingest.indices import least_delay
from warehouse.ingest.layers import patch_sources, pixel_layer
from warehouse.ingest.ocean import source_degrees
from warehouse.land import sea_links
from warehouse.store.database import scalar

# Months past its usual delay at which a source counts as late, and by default as too old. Catch comes once a year.
LATE_AFTER = {"catch": 13, "ocean": 3, "index": 3}
TOO_OLD_AFTER = 12
OLDEST_CATCH = 36


class FisheryData:
    """A fishery's data up to `last_issue`, a calendar number, with each source's delay.

    A run for the current period uses all it has. Any other hides what would not have been published. With a `day`
    within the issue's period, the fleet's own sets from before it are known too.
    """

    def __init__(
        self,
        run: Run,
        name: str,
        last_issue: int,
        *,
        is_current: bool = False,
        catch_delay: int | None = None,
        day: date | None = None,
    ) -> None:
        self.run, self.name, self.last_issue = run, name, last_issue
        self.fishery, self.sources = run.project.fishery[name], run.project.sources_of(name)
        self.calendar, self.own_catch = self.fishery.calendar, f"catch.{self.fishery.catch}"
        least = {source: least_delay(run.db, source) for source in self.sources}
        self.delays = {source: max(settings.delay_months, least[source]) for source, settings in self.sources.items()}
        if catch_delay is not None:
            self.delays[self.own_catch] = catch_delay
        self.hidden = {key: self.calendar.periods_in(n) for key, n in (least if is_current else self.delays).items()}
        self._arrays = Arrays(run.db, name, self.fishery, last_issue)
        self._fields: dict[Patch, Field] = {}
        before = day if day and not self.hidden[self.own_catch] else self.calendar.start(last_issue)
        self.catches = {
            source: CatchData(self._arrays, source, settings, self.hidden[source], before)
            for source, settings in self.sources.items()
            if isinstance(settings, CatchSource)
        }

    @property
    def title(self) -> str:
        return f"{self.name}, issue {self.calendar.name(self.last_issue)}"

    @property
    def first_period(self) -> int:
        """The calendar number of the history's period 0."""
        return self._arrays.first_period

    @cached_property
    def history(self) -> History:
        arrays, fishery, grid = self._arrays, self.fishery, self.fishery.grid
        ocean = {
            variable: self._series(f"ocean.{key}", arrays.ocean(variable, source.climatology))
            for key, source in self.run.project.ocean_of(self.name).items()
            for variable in source.variables(key)
        }
        return History(
            lat=np.repeat(grid.lats, grid.columns),
            lon=np.tile(grid.lons, grid.rows),
            is_sea=arrays.is_sea(),
            links=sea_links(grid),
            cell_degrees=grid.degrees,
            first_year=arrays.first_year,
            calendar_months=np.array(self.calendar.months()),
            season=tuple(dict.fromkeys(fishery.months)),
            stages=fishery.stages or (tuple(dict.fromkeys(fishery.months)),),
            label=fishery.label,
            catch=self.catches[self.own_catch].nominal,
            support={key: self.catches[f"catch.{key}"].nominal for key in fishery.support},
            ocean=ocean,
            indices={
                variable: self._series(source, values)
                for source in self.sources
                for variable, values in arrays.indices(source).items()
            },
        )

    def standardised(self, history: History, issues: Collection[int]) -> History:
        """The history for a fold of these issues, with catch rates as of the average vessel at the first."""
        own, *support = (
            record.standardised(catch, min(issues), max(issues))
            for record, catch in zip(self.catches.values(), (history.catch, *history.support.values()), strict=True)
        )
        return replace(history, catch=own, support=dict(zip(history.support, support, strict=True)))

    def catch_delay(self, issue: int) -> int:
        """The delay that was asked for; or the real one, where the catch had ended or paused for over a year."""
        asked, known = self.delays[self.own_catch], self.history.known_at(issue - self.first_period)
        real = self.calendar.months_in(issue - self.first_period - known.catch.end)
        newest = scalar(self.run.db, "SELECT max(period_start) FROM observations WHERE fishery = ?", [self.name])
        has_ended = self.calendar.number(newest) < self.first_period + known.catch.end
        return max(asked, real) if has_ended or real > asked + 12 else asked

    @property
    def after(self) -> list:
        """The tasks that this data comes from."""
        return [self.run.ingested[self.name]]

    def with_pixels(self, history: History, patch: Features) -> History:
        """Adds the field that any patches are cut from, each variable as late as it is in `history`."""
        if not isinstance(patch, Patch):
            return history
        if patch not in self._fields:
            self._fields[patch] = self._field(patch)
        field = self._fields[patch]
        variables = {name: replace(each, hidden=history.ocean[name].hidden) for name, each in field.variables.items()}
        return replace(history, pixels=replace(field, variables=variables))

    def ages(self, issue: int) -> pl.DataFrame:
        """Rows of `input_ages` for an issue, a calendar number."""
        known, rows = self.history.known_at(issue - self.first_period), []
        for source, settings in self.sources.items():
            if getattr(settings, "climatology", False):
                continue
            kind, end = source.partition(".")[0], self._end(known, source)
            newest = self.first_period + end - 1
            age, delay = self.calendar.months_in(issue - newest - 1) + 1, self.delays[source]
            usual_limit = max(delay + TOO_OLD_AFTER, OLDEST_CATCH if kind == "catch" else 0)
            rows.append(
                {
                    "issued": self.calendar.start(issue),
                    "source": source,
                    "newest_period": self.calendar.start(newest) if end else None,
                    "age_months": age if end else None,
                    "delay_months": delay,
                    "max_age_months": usual_limit if settings.max_age_months is None else settings.max_age_months,
                    "is_own_catch": source == self.own_catch,
                    "is_late": not end or age > delay + LATE_AFTER[kind],
                }
            )
        return pl.DataFrame(rows, schema_overrides={"newest_period": pl.Date, "age_months": pl.Int64})

    def check_freshness(self, *, must_be_fresh: bool) -> None:
        _check_freshness(self.title, self.name, self.ages(self.last_issue), must_be_fresh, wait_for=self.after)

    def require_catch(self, issue: int) -> None:
        if not self.history.known_at(issue - self.first_period).catch.end:
            raise Refusal(
                f"{self.own_catch} has no catch that was published before {self.calendar.name(issue)}, given its "
                f"delay of {self.delays[self.own_catch]} months; choose a later period"
            )

    def _end(self, known: History, source: str) -> int:
        kind, _, key = source.partition(".")
        if kind == "catch":
            return (known.catch if source == self.own_catch else known.support[key]).end
        if kind == "index":
            return known.indices[key].end if key in known.indices else 0
        return min(known.ocean[variable].end for variable in self.run.project.ocean[key].variables(key))

    def _series(self, source: str, values: np.ndarray) -> Series:
        is_normal = getattr(self.sources[source], "climatology", False)
        return Series(values, self.calendar.per_year, self.hidden[source], is_normal)

    def _field(self, patch: Patch) -> Field:
        project, keys = self.run.project, patch_sources(self.run.project, self.name, patch)
        layer = pixel_layer(
            self.fishery, patch, source_degrees(self.run.db, self.name, f"ocean.{keys[0]}") if keys else 360
        )
        variables = {
            variable: self._series(f"ocean.{key}", self._arrays.pixels(layer, variable, project.ocean[key].climatology))
            for key in keys
            for variable in project.ocean[key].variables(key)
        }
        return Field(variables, layer.grid.degrees, *patch_centres(self.fishery.grid, layer), layer.name)


@step("check freshness", "check freshness for {title}")
def _check_freshness(title: str, name: str, ages: pl.DataFrame, must_be_fresh: bool) -> None:
    from validation.inputs import check_freshness

    current_run().judge(name, check_freshness(ages, must_be_fresh=must_be_fresh))
