"""What a file says about time.

Few say outright how long their steps are, so that comes from the first of: time bounds, the `step` key, the spacing
of the stamps, attributes. Failing all those, it is left to the neighbouring files.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import cftime
import numpy as np
import xarray as xr

from warehouse.errors import Refusal
from warehouse.sources.ocean.steps import LONGEST_MONTH, MONTH, Timeline, day_number, usual_days

STEP_DAYS = {"day": 1.0, "8day": 8.0, "month": MONTH}
UNIT_DAYS = {"y": 365.0, "m": MONTH, "w": 7.0, "d": 1.0}
COVERAGE_ATTRIBUTES = (("time_coverage_start", "time_coverage_end"), ("period_start_day", "period_end_day"))
IF_A_NORMAL = "if it is a normal, set climatology = true"

Span = tuple[cftime.datetime, cftime.datetime]


def read_stamps(values: np.ndarray, attributes: Mapping[str, Any]) -> list[cftime.datetime]:
    units, calendar = str(attributes.get("units", "")), str(attributes.get("calendar", "standard")).lower()
    try:
        numbers = np.ravel(values).astype(float)
        if " since " not in units:
            if not np.all((numbers > 1800_00_00) & (numbers < 2200_00_00)):
                raise Refusal(f"its time axis has no units like 'days since 1970-01-01'; {IF_A_NORMAL}")
            # Dates written as 20190131, with any fraction of the day after the point.
            return [cftime.datetime.strptime(f"{day // 1:.0f}", "%Y%m%d") + timedelta(day % 1) for day in numbers]
        if not np.all(np.abs(numbers) < 9e18):
            raise ValueError("a stamp is missing")
        if units.lower().startswith("month"):  # calendar months, whatever the calendar
            return list(cftime.num2date(numbers * 30, f"days since {units.split(' since ')[1]}", "360_day"))
        if units.lower().startswith("nanosecond"):
            return list(cftime.num2date(numbers / 1000, f"micro{units[4:]}", calendar))
        return list(cftime.num2date(numbers, units, calendar))
    except (ValueError, OverflowError, TypeError) as error:
        raise Refusal(f"its times, in {units!r} on the {calendar} calendar, cannot be read: {error}") from None


def months_of_normal(time: xr.Variable | None) -> list[int]:
    """Each step's month, from 0 for January."""
    if time is None:
        return [0]
    if time.size not in (1, 12):
        raise Refusal(f"climatology = true needs 12 months or one annual mean, but it has {time.size} steps")
    values, units = np.atleast_1d(time.values), str(time.attrs.get("units"))
    if " since " in units:
        # Normals are often dated in the year 0, which only the idealised calendars have.
        attributes = time.attrs | ({"calendar": "noleap"} if " since 0000" in units else {})
        values = np.array([stamp.month for stamp in read_stamps(values, attributes)])
    is_numbered = len(set(values.tolist()) & set(range(1, 13))) == time.size
    return [int(value) - 1 for value in values] if is_numbered else list(range(time.size))


def timeline_of_attributes(attributes: Mapping[str, Any], step: str | None) -> Timeline:
    """For a file with no time axis, as NASA's are."""
    if (coverage := _coverage(attributes)) is None:
        raise Refusal(f"it has no time axis, and no time_coverage_start and _end; {IF_A_NORMAL}")
    _refuse_other_eras(coverage)
    stated = STEP_DAYS[step] if step else _stated_days({}, attributes)
    return _between([coverage]) or Timeline(coverage[:1], [stated] if stated else None)


def timeline_of_axis(dataset: xr.Dataset, time: str, stamps: Sequence[cftime.datetime], step: str | None) -> Timeline:
    _refuse_other_eras(stamps)
    attributes = dataset.variables[time].attrs
    bounds = dataset.variables.get(attributes.get("bounds", f"{time}_bnds"))
    if bounds is not None and bounds.shape[-1:] == (2,) and bounds.size == 2 * len(stamps):
        edges = read_stamps(bounds.values, attributes | bounds.attrs)
        _refuse_other_eras(edges)
        if bounded := _between(list(zip(edges[::2], edges[1::2], strict=True))):
            return bounded
    days = STEP_DAYS[step] if step else usual_days(stamps)
    if days is None:
        coverage = _coverage(dataset.attrs)
        # Attributes that do not describe this stamp were left behind by whoever cut or averaged the file.
        is_stale = coverage and not day_number(coverage[0]) - 1 <= day_number(stamps[0]) <= day_number(coverage[1]) + 1
        days = _stated_days(attributes, {} if is_stale else dataset.attrs)
        if days is None and coverage and not is_stale and (bounded := _between([coverage])):
            return bounded
    elif not step and days > LONGEST_MONTH:  # monthly means with months missing, perhaps
        days = _averaging_days(attributes) or _composite_days(dataset.attrs) or days
    elif not step:  # a running composite is stamped more often than its length
        days = max(days, _composite_days(dataset.attrs) or 0)
    is_centred = "cent" in str(attributes.get("long_name")).lower()
    return Timeline(stamps, [days] * len(stamps) if days else None, is_centred)


def _refuse_other_eras(stamps: Sequence[cftime.datetime]) -> None:
    if not all(1800 <= stamp.year <= 2200 for stamp in stamps):
        raise Refusal(f"its times are not between 1800 and 2200; {IF_A_NORMAL}")


def _between(spans: Sequence[Span]) -> Timeline | None:
    days = [abs(end - start) / timedelta(1) for start, end in spans]
    middles = [start + (end - start) / 2 for start, end in spans]
    return Timeline(middles, days, centred=True, bounded=True) if min(days) > 0 else None


def _coverage(attributes: Mapping[str, Any]) -> Span | None:
    for keys in COVERAGE_ATTRIBUTES:
        try:
            texts = [str(attributes[key]).removesuffix("UTC").strip() for key in keys]
            start, end = (datetime.fromisoformat(text) for text in texts)
        except KeyError, ValueError:
            continue
        if len(texts[1]) <= len("2000-01-31"):  # a bare date includes its day
            end += timedelta(1)
        return cftime.datetime(*start.timetuple()[:6]), cftime.datetime(*end.timetuple()[:6])
    return None


def _stated_days(of_time: Mapping[str, Any], of_file: Mapping[str, Any]) -> float | None:
    if days := _averaging_days(of_time) or _composite_days(of_file):
        return days
    for key in ("time_coverage_duration", "time_coverage_resolution"):
        if span := re.fullmatch(r"p(\d+)([ymwd])", str(of_file.get(key)).lower()):
            return int(span[1]) * UNIT_DAYS[span[2]]
    span = re.fullmatch(r"(\d*)-?(year|month|day)", str(of_file.get("temporal_range")).lower())
    return int(span[1] or 1) * UNIT_DAYS[span[2][0]] if span else None


def _averaging_days(of_time: Mapping[str, Any]) -> float | None:
    """NOAA writes a month as `0000-01-00`."""
    span = re.match(r"(\d{4})-(\d\d)-(\d\d)", str(of_time.get("avg_period", of_time.get("delta_t"))))
    return int(span[1]) * 365 + int(span[2]) * MONTH + int(span[3]) if span else None


def _composite_days(of_file: Mapping[str, Any]) -> float | None:
    """CoastWatch gives the length of a composite in its title alone."""
    span = re.search(r"(?:(\d+)[ -]day|monthly) composite", str(of_file.get("title")).lower())
    return float(span[1] or MONTH) if span else None
