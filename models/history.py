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


def cap_of(cpue: Floats) -> float:
    """The most that a CPUE counts for in training, so that one mistyped or freak catch cannot bend the map."""
    caught = cpue[cpue > 0]
    return CAP_TIMES * float(np.quantile(caught, 0.99, method="lower")) if len(caught) else np.inf


@dataclass(frozen=True)
class Catch:
    """One source's gridded sums as [period, cell], NaN where the cell was not fished."""

    effort: Floats
    cpue: Floats
    hidden: int = 0  # periods before an issue that were not published by then

    def before(self, period: int) -> "Catch":
        return replace(self, effort=self.effort[: max(period, 0)], cpue=self.cpue[: max(period, 0)])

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
        return np.minimum(self.cpue, np.maximum(cap_of(self.cpue), CAP_TIMES * self.precedent))


@dataclass(frozen=True)
class Field:
    """Ocean variables as [period, row, column] on pixels that reach past the box. Rows go north, columns east."""

    variables: Mapping[str, Series]
    pixel_degrees: float
    rows: Floats  # [cell] where each cell's centre lies, in pixels; 0 is the centre of the first pixel
    columns: Floats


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

    @property
    def periods_per_year(self) -> int:
        return len(self.calendar_months)

    def month_of(self, periods: Ints) -> Ints:
        return self.calendar_months[periods % self.periods_per_year]

    def catch_ages(self, targets: Ints) -> Floats:
        """Months from the newest catch to each target; 1 is as fresh as monthly catch can be."""
        return (targets - self.catch.end + 1) * 12 / self.periods_per_year

    def known_at(self, issue: int) -> "History":
        """What had ended and been published when period `issue` began."""
        return self._with_each(lambda source: source.before(issue - source.hidden))

    def as_old_as_at(self, issue: int) -> "History":
        """With each source hiding as many periods before any issue as it really lacks before this one."""
        return self._with_each(lambda source: replace(source, hidden=issue - source.end))

    def for_training(self) -> "History":
        """Without the periods after the newest catch, so that new ocean data alone changes nothing that is fitted."""
        end = max(catch.end for catch in (self.catch, *self.support.values()))
        trimmed = self._with_each(lambda source: replace(source.before(min(end, source.end)), hidden=0))
        return replace(trimmed, windows=None)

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
