"""All that is known about one fishery, and the one place where the rule of time is applied to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from models.series import Bools, Floats, Ints, Series

# The ages that models are trained for. Public catch is years late, but the ocean is never staler than the last lead.
OLDEST_CATCH_MONTHS = 42
OLDEST_OCEAN_MONTHS = 6
CAP_TIMES = 3
SLIP_TIMES = 10  # of the cap; a CPUE beyond this says nothing of its cell


def cap_of(cpue: Floats) -> float:
    """The most that a CPUE counts for in training, so that one mistyped or freak catch cannot bend the map."""
    caught = cpue[cpue > 0]
    return CAP_TIMES * float(np.quantile(caught, 0.99, method="lower")) if len(caught) else np.inf


def grain_of(catch: Floats) -> float:
    """The size of one catch. Where nearly all rows are zero it is the others' median; where none is, their least."""
    return float(np.quantile(catch[catch > 0], np.mean(catch == 0) / 2, method="lower")) if catch.any() else 0.0


@dataclass(frozen=True)
class SoFar:
    """The sets of a period that is not whole, as [cell]. They inform forecasts, and are never trained on."""

    period: int
    effort: Floats
    cpue: Floats
    known_from: int  # the first issue that may read them


@dataclass(frozen=True)
class Catch:
    """One source's gridded sums as [period, cell], NaN where the cell was not fished."""

    effort: Floats
    cpue: Floats
    hidden: int = 0  # periods before an issue that were not published by then
    stops_early: tuple[int, ...] | None = None  # periods that are not known to be whole until later sets come
    so_far: SoFar | None = None
    square_of: Ints | None = None  # [cell] for support that is coarser than the cells, whose columns are its squares

    def before(self, period: int) -> "Catch":
        so_far = self.so_far if self.so_far and self.so_far.known_from <= period else None
        cut = replace(self, effort=self.effort[: max(period, 0)], cpue=self.cpue[: max(period, 0)], so_far=so_far)
        if so_far or not self.stops_early or (last := cut.end - 1) not in self.stops_early:
            return cut
        so_far = SoFar(last, self.effort[last], self.cpue[last], last + 1)
        return replace(self, effort=self.effort[:last], cpue=self.cpue[:last], so_far=so_far)

    def fished(self, periods: Ints) -> Bools:
        """[period, cell], and nowhere after the newest catch."""
        return np.isfinite(self.cpue[np.minimum(periods, self.end - 1)]) & (periods < self.end)[:, None]

    def with_so_far(self) -> "Catch":
        if not (so_far := self.so_far):
            return self
        effort, cpue = np.full((2, so_far.period + 1, self.cpue.shape[1]), np.nan)
        effort[: self.end], cpue[: self.end] = self.effort[: self.end], self.cpue[: self.end]
        effort[-1], cpue[-1] = so_far.effort, so_far.cpue
        return replace(self, effort=effort, cpue=cpue, so_far=None)

    @cached_property
    def end(self) -> int:
        """The period after the newest one with any fishing."""
        fished = np.flatnonzero(np.isfinite(self.cpue).any(axis=1))
        return int(fished[-1]) + 1 if len(fished) else 0

    @cached_property
    def precedent(self) -> Floats:
        """[cell] the CPUE that it has reached twice. That is a hot spot, where once may be a slip."""
        return np.sort(np.nan_to_num(np.pad(self.cpue, ((2, 0), (0, 0)))), axis=0)[-2]

    @cached_property
    def capped(self) -> Floats:
        cap = np.maximum(cap_of(self.cpue), CAP_TIMES * self.precedent)
        return np.where(self.cpue > SLIP_TIMES * cap, self.precedent, np.minimum(self.cpue, cap))

    @cached_property
    def count_noise(self) -> float:
        """The CPUE that one fish or school gives at the usual effort, over the mean. Near 0 where catches are many."""
        is_fished = np.isfinite(self.cpue)
        cpue, effort = self.capped[is_fished], self.effort[is_fished]
        return float(grain_of(cpue * effort) / np.median(effort) / (cpue.mean() or np.inf))


@dataclass(frozen=True)
class Field:
    """Ocean variables as [period, row, column] on pixels that reach past the box. Rows go north, columns east."""

    variables: Mapping[str, Series]
    pixel_degrees: float
    rows: Floats  # [cell] where each cell's centre lies, in pixels; 0 is the centre of the first pixel
    columns: Floats
    name: str = ""  # in the warehouse


@dataclass(frozen=True)
class Windows:
    """Decompositions of single cells' CPUE, each made only from the periods up to and including its `origin`."""

    origin: Ints
    cell: Ints
    modes: Floats  # [window, step, mode]; the last mode is the residue, and the modes sum to the gap-filled CPUE
    is_filled: Bools  # [window, step]

    def where(self, keep: Bools) -> "Windows":
        return Windows(self.origin[keep], self.cell[keep], self.modes[keep], self.is_filled[keep])


@dataclass(frozen=True)
class History:
    """Cells are the whole box, land included, row by row from the south-west. Period 0 opens `first_year`.

    Series and catch may stop at different periods, and any of the mappings may be empty.
    """

    lat: Floats  # [cell]
    lon: Floats  # [cell], rising eastward with no jump, so it may pass 180 or 360
    is_sea: Bools  # [cell]
    links: Ints  # [2, link] the neighbouring cells that the sea joins
    cell_degrees: float
    first_year: int
    calendar_months: Ints  # [period of the year] its month, 1..12; there are 12 periods, or 46 of eight days
    season: tuple[int, ...]  # the months that are forecast
    stages: tuple[tuple[int, ...], ...]  # the season in groups of months
    label: str  # "tercile" or "median"
    catch: Catch
    support: Mapping[str, Catch] = field(default_factory=dict)  # other fleets, maybe in other units
    ocean: Mapping[str, Series] = field(default_factory=dict)  # [period, cell]
    indices: Mapping[str, Series] = field(default_factory=dict)  # [period]
    pixels: Field | None = None  # for a model that declares patches
    windows: Windows | None = None  # for a model that declares sequences
    wanted: Bools | None = None  # [target, cell] if only some forecasts will be read; a slow model may skip the rest

    @property
    def periods_per_year(self) -> int:
        return len(self.calendar_months)

    def month_of(self, periods: Ints) -> Ints:
        return self.calendar_months[periods % self.periods_per_year]

    def wanted_of(self, targets: Ints) -> Bools:
        return np.ones((len(targets), len(self.lat)), bool) if self.wanted is None else self.wanted

    def catch_ages(self, targets: Ints) -> Floats:
        """Months from the newest catch to each target; 1 is as fresh as monthly catch can be."""
        newest = self.catch.so_far.period if self.catch.so_far else self.catch.end - 1
        return np.maximum(targets - newest, 1) * 12 / self.periods_per_year

    def with_sets_so_far(self) -> "History":
        """For a model that weighs a cell's catch by its effort, and so can take part of a period for what it is."""
        return replace(self, catch=self.catch.with_so_far())

    def known_at(self, issue: int) -> "History":
        """What had ended and been published when period `issue` began."""
        return self._with_each(lambda source: source.before(issue - source.hidden))

    def as_old_as_at(self, issue: int) -> "History":
        """With each source hiding as many periods before any issue as it really lacks before this one."""
        return self._with_each(lambda source: replace(source, hidden=issue - source.end))

    def for_training(self) -> "History":
        """Without the periods after the newest catch, so that new ocean data alone changes nothing that is fitted."""
        end = max(catch.end for catch in (self.catch, *self.support.values()))
        whole = replace(self, catch=replace(self.catch, stops_early=None, so_far=None))
        trimmed = whole._with_each(lambda source: replace(source.before(min(end, source.end)), hidden=0))
        return replace(trimmed, windows=None)

    def arrays(self) -> dict[str, Floats]:
        """Each source's values by period, without the pixels."""
        catches = {"catch": self.catch} | {f"support.{name}": each for name, each in self.support.items()}
        series = {f"ocean.{name}": each for name, each in self.ocean.items()} | dict(self.indices)
        sums = {f"{name}.{part}": getattr(each, part) for name, each in catches.items() for part in ("effort", "cpue")}
        return sums | {name: each.values for name, each in series.items()}

    def _with_each(self, change: Callable[[Any], Any]) -> "History":
        def changed(sources: Mapping) -> dict:
            return {name: change(source) for name, source in sources.items()}

        catch = change(self.catch)
        return replace(
            self,
            catch=catch,
            support=changed(self.support),
            ocean=changed(self.ocean),
            indices=changed(self.indices),
            pixels=self.pixels and replace(self.pixels, variables=changed(self.pixels.variables)),
            windows=self.windows and self.windows.where(self.windows.origin < len(catch.cpue)),
        )
