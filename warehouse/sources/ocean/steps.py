"""The days that time steps cover. Moments are day numbers as in `date.toordinal`, with fractions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import cftime
import numpy as np

from warehouse.calendar import Calendar

MONTH = 30.0
LONGEST_MONTH = 32.5
MONTHS, EIGHT_DAYS = Calendar("month"), Calendar("8day")


class Step(NamedTuple):
    start: float
    end: float
    next_end: float  # when the step after this one ends, whether or not a file has it
    days: float  # the nominal length, which tells one series from another


@dataclass(frozen=True)
class Timeline:
    stamps: Sequence[cftime.datetime]
    days: Sequence[float] | None  # each step's length; None when only neighbouring files can tell
    centred: bool = False  # otherwise a stamp is taken for its step's start, which can never show a step too early
    bounded: bool = False  # stamps and lengths come from stated bounds, so they are not guesses

    def steps(self, days_otherwise: float) -> list[Step]:
        lengths = [days_otherwise] * len(self.stamps) if self.days is None else self.days
        if all(map(self._is_modis_period, self.stamps, lengths, strict=True)):
            return [_period_around(day_number(stamp), EIGHT_DAYS, 8.0) for stamp in self.stamps]
        return list(map(self._step, self.stamps, lengths, strict=True))

    def _is_modis_period(self, stamp: cftime.datetime, days: float) -> bool:
        if not 4.5 < days < 8.5:
            return False
        moment = day_number(stamp)
        period = _period_around(moment, EIGHT_DAYS, 8.0)
        if self.bounded:
            return _misses_by(period, moment, days) < 0.5
        into, is_years_last = moment - period.start, period.end - period.start < 8
        return days > 7.5 and (is_years_last or 3 <= into < 5 or (into < 1 and not self.centred))

    def _step(self, stamp: cftime.datetime, days: float) -> Step:
        moment = day_number(stamp)
        month = _period_around(moment, MONTHS, MONTH)
        # Bounds often end on a month's last day, not after it, and an idealised month may be two days off.
        slack = 1.2 if stamp.calendar != "360_day" else 3
        if 27 <= days <= LONGEST_MONTH and (not self.bounded or _misses_by(month, moment, days) < slack):
            return month
        days = round(days) if days > 0.9 else days
        start = stamp - timedelta(days / 2 - 0.5) if self.centred and days > 1 else stamp
        midnight, length = start.replace(hour=0, minute=0, second=0, microsecond=0), timedelta(days)
        start = midnight + (start - midnight) // length * length
        first, end, next_end = (day_number(start + count * length) for count in range(3))
        if self.bounded and days > 8:  # a mean of part of a month: the rest of that month is still to come
            next_end = min(next_end, _period_around(end, MONTHS, MONTH).end)
        return Step(first, end, next_end, days)


def _misses_by(period: Step, middle: float, days: float) -> float:
    return max(abs(middle - days / 2 - period.start), abs(middle + days / 2 - period.end))


def _period_around(moment: float, calendar: Calendar, days: float) -> Step:
    number = calendar.number(date.fromordinal(int(moment)))
    start, end, next_end = (calendar.start(number + ahead).toordinal() for ahead in range(3))
    return Step(start, end, next_end, days)


def day_number(stamp: cftime.datetime) -> float:
    """A month of a 360-day or no-leap calendar is stretched over the real one, so that it stays whole."""
    first, following = date(stamp.year, stamp.month, 1), date(stamp.year + stamp.month // 12, stamp.month % 12 + 1, 1)
    elapsed = stamp.day - 1 + (stamp.hour * 3600 + stamp.minute * 60 + stamp.second) / 86400
    if stamp.calendar not in ("standard", "proleptic_gregorian"):
        elapsed *= (following - first).days / stamp.daysinmonth
    return round(first.toordinal() + elapsed, 6)


def usual_days(stamps: Sequence[cftime.datetime]) -> float | None:
    """The length of step that the spacing of stamps shows, missing steps notwithstanding."""
    gaps = np.diff(np.unique([day_number(stamp) for stamp in stamps]))
    if not gaps.size:
        return None
    # Stamps of a monthly series wander between the first, middle and last day; no two share a month.
    if 13 < gaps.min() < 47 and len({(stamp.year, stamp.month) for stamp in stamps}) > gaps.size:
        return MONTH
    # Not the least gap, which for 8-day steps is the one at New Year.
    gap = float(np.quantile(gaps, 0.25, method="lower" if gaps.min() < 2 else "higher"))
    return round(gap) if gap > 0.9 else 1 / round(1 / gap)


def days_covered(steps: Sequence[Step]) -> tuple[date, date]:
    first, end = min(step.start for step in steps), max(step.end for step in steps)
    return date.fromordinal(int(first)), date.fromordinal(int(np.ceil(end)) - 1)
