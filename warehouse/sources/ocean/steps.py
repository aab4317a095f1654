"""The days that each of a file's time steps covers.

Moments are day numbers as in `date.toordinal`, with fractions. Files rarely say outright how long their steps are, so
that comes from the first of: the `step` key, time bounds, the spacing of the stamps, attributes, neighbouring files.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import cftime
import numpy as np
import xarray as xr

from warehouse.calendar import Calendar
from warehouse.errors import Refusal

MONTH = 30.0
LONGEST_MONTH = 32.5
STEP_DAYS = {"day": 1.0, "8day": 8.0, "month": MONTH}
UNIT_DAYS = {"y": 365.0, "m": MONTH, "w": 7.0, "d": 1.0}
COVERAGE_ATTRIBUTES = (("time_coverage_start", "time_coverage_end"), ("period_start_day", "period_end_day"))


class Step(NamedTuple):
    start: float
    end: float
    next_end: float  # when the step after this one ends, whether or not a file has it
    days: float  # the nominal length, which tells one series from another


@dataclass(frozen=True)
class Timeline:
    stamps: Sequence[cftime.datetime]
    days: Sequence[float] | None  # each step's length; None when only neighbouring files can tell
    centred: bool = False
    bounded: bool = False  # stamps and lengths come from stated bounds, so they are not guesses

    def steps(self, days_otherwise: float) -> list[Step]:
        lengths = [days_otherwise] * len(self.stamps) if self.days is None else self.days
        return [self._step(stamp, days) for stamp, days in zip(self.stamps, lengths, strict=True)]

    def _step(self, stamp: cftime.datetime, days: float) -> Step:
        moment = day_number(stamp)
        if 27 <= days <= LONGEST_MONTH:
            month = _period_around(moment, Calendar("month"), MONTH)
            if not self.bounded or abs(moment - (month.start + month.end) / 2) <= 2:
                return month
        elif 4.5 <= days <= 8.5:
            period = _period_around(moment, Calendar("8day"), 8.0)
            # Providers stamp MODIS composites at their start or middle; the year's last is cut short.
            is_last = period.end - period.start < 8
            if days > 7.5 and (moment - period.start < 1 or 3 <= moment - period.start < 5):
                return period
            if is_last and (days > 7.5 or (self.bounded and abs(moment - days / 2 - period.start) < 0.5)):
                return period
        days = round(days) if days > 0.9 else days
        start = stamp - timedelta(days / 2 - 0.5) if self.centred and days > 1 else stamp
        midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
        length = timedelta(days)
        start = midnight + (start - midnight) // length * length
        return Step(day_number(start), day_number(start + length), day_number(start + 2 * length), days)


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
    if gaps.min() > 13 and len({(stamp.year, stamp.month) for stamp in stamps}) > gaps.size and gaps.min() < 47:
        return MONTH
    gap = float(np.quantile(gaps, 0.25, method="lower" if gaps.min() < 2 else "higher"))
    return round(gap) if gap > 0.9 else 1 / round(1 / gap)


def read_stamps(values: np.ndarray, attributes: Mapping[str, Any]) -> list[cftime.datetime]:
    units, calendar = str(attributes.get("units", "")), str(attributes.get("calendar", "standard")).lower()
    if " since " not in units:
        raise Refusal(
            "its time axis has no units like 'days since 1970-01-01'; if it is a normal, set climatology = true"
        )
    try:
        numbers = np.ravel(values).astype(float)
        if not np.all(np.abs(numbers) < 1e19):
            raise ValueError("a stamp is missing")
        if units.lower().startswith("month"):  # calendar months, whatever the calendar
            units, calendar = f"days since {units.split(' since ')[1]}", "360_day"
            numbers = numbers * 30
        elif units.lower().startswith("nanosecond"):
            units, numbers = f"micro{units[4:]}", numbers / 1000
        return list(cftime.num2date(numbers, units, calendar))
    except (ValueError, OverflowError) as error:
        raise Refusal(f"its times, in {units!r} on the {calendar} calendar, cannot be read: {error}") from None


def read_timeline(dataset: xr.Dataset, time: str | None, step: str | None) -> Timeline:
    coverage = _coverage(dataset.attrs)
    if time is None:
        if coverage is None:
            raise Refusal(
                "it has no time axis and no time_coverage_start and _end; if it is a normal, set climatology = true"
            )
        middle, days = _middle(*coverage)
        return Timeline(
            [middle], [days or STEP_DAYS.get(step or "") or _stated_days({}, dataset.attrs) or 1], True, days > 0
        )
    attributes = dataset.variables[time].attrs
    stamps = read_stamps(dataset.variables[time].values, attributes)
    bounds = dataset.variables.get(attributes.get("bounds", f"{time}_bnds"))
    if bounds is not None and bounds.size == 2 * len(stamps):
        edges = read_stamps(bounds.values, attributes | bounds.attrs)
        middles, lengths = zip(*map(_middle, edges[::2], edges[1::2]), strict=True)
        if min(lengths) > 0:
            return Timeline(middles, lengths, centred=True, bounded=True)
    centred = "cent" in str(attributes.get("long_name")).lower()
    length = STEP_DAYS[step] if step else usual_days(stamps)
    # Attributes that do not describe these stamps were left behind by whoever cut or averaged the file.
    moment = day_number(stamps[0])
    fresh = coverage is None or day_number(coverage[0]) - 1 <= moment <= day_number(coverage[1]) + 1
    stated = _stated_days(attributes, dataset.attrs if fresh else {})
    if length is None and stated is None and coverage and fresh and _middle(*coverage)[1] > 0.5:
        middle, days = _middle(*coverage)
        return Timeline([middle], [days], centred=True, bounded=True)
    composite = _composite_days(dataset.attrs)
    if length is None or (not step and len(stamps) == 2 and stated and length > 1.5 * stated and length != MONTH):
        length = stated
    elif not step and composite and (length < composite or length > LONGEST_MONTH):
        length = composite  # a running composite is stamped more often than its length
    return Timeline(stamps, [length] * len(stamps) if length else None, centred)


def _middle(start: cftime.datetime, end: cftime.datetime) -> tuple[cftime.datetime, float]:
    return start + (end - start) / 2, abs(end - start) / timedelta(1)


def _coverage(attributes: Mapping[str, Any]) -> tuple[cftime.datetime, cftime.datetime] | None:
    for keys in COVERAGE_ATTRIBUTES:
        try:
            texts = [str(attributes[key]).removesuffix("UTC").strip() for key in keys]
            start, end = (datetime.fromisoformat(text) for text in texts)
        except (KeyError, ValueError):
            continue
        if len(texts[1]) <= len("2000-01-31"):  # a bare date includes its day
            end += timedelta(1)
        return cftime.datetime(*start.timetuple()[:6]), cftime.datetime(*end.timetuple()[:6])
    return None


def _stated_days(of_time: Mapping[str, Any], of_file: Mapping[str, Any]) -> float | None:
    if span := re.match(r"(\d{4})-(\d\d)-(\d\d)", str(of_time.get("avg_period", of_time.get("delta_t")))):
        return float(np.dot([int(part) for part in span.groups()], [365, MONTH, 1])) or None
    for key in ("time_coverage_resolution", "time_coverage_duration"):
        if span := re.fullmatch(r"p(\d+)([ymwd])", str(of_file.get(key)).lower()):
            return int(span[1]) * UNIT_DAYS[span[2]]
    if span := re.fullmatch(r"(\d*)-?(year|month|day)", str(of_file.get("temporal_range")).lower()):
        return int(span[1] or 1) * UNIT_DAYS[span[2][0]]
    return _composite_days(of_file)


def _composite_days(attributes: Mapping[str, Any]) -> float | None:
    """CoastWatch gives the length of a composite in its title alone."""
    span = re.search(r"(?:(\d+)[ -]day|monthly) composite", str(attributes.get("title")).lower())
    return None if span is None else float(span[1] or MONTH)
