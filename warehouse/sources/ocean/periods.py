"""Which steps make up each period, and with what weight."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from datetime import date

from warehouse.calendar import Calendar
from warehouse.sources.ocean.steps import Step

Feed = dict[Step, float]
SLACK_DAYS = 1e-4


def complete_periods(steps: Collection[Step], calendar: Calendar) -> dict[int, Feed]:
    """A period takes only steps that ended by its own end, and needs every such step that it overlaps.

    So a step that straddles two periods feeds the later one, and a period shorter than the steps takes the latest step
    that had ended. Where series of different steps could fill a period, the most recent does, and then the longest.
    """
    periods: dict[int, Feed] = {}
    for days in sorted({step.days for step in steps}):
        series = sorted((step for step in steps if step.days == days), key=lambda step: step.end)
        ends = [step.end for step in series]
        first, last = (calendar.number(date.fromordinal(int(day))) for day in (ends[0] - 1, series[-1].next_end))
        for period in range(first, last + 1):
            start, end = calendar.start(period).toordinal(), calendar.start(period + 1).toordinal()
            before, ended = bisect_right(ends, start + SLACK_DAYS), bisect_right(ends, end + SLACK_DAYS)
            feed = _feed(series[before:ended] or series[max(ended - 1, 0) : ended], start, end)
            if feed and (period not in periods or _last_end(feed) >= _last_end(periods[period])):
                periods[period] = feed
    return dict(sorted(periods.items()))


def _feed(steps: Sequence[Step], start: float, end: float) -> Feed:
    if not steps or steps[-1].next_end <= end + SLACK_DAYS:
        return {}
    if steps[-1].start <= start:
        return {steps[-1]: 1.0}
    reached = [start, *(step.end for step in steps)]
    if any(step.start > covered + SLACK_DAYS for step, covered in zip(steps, reached, strict=False)):
        return {}
    return {step: step.end - max(step.start, start) for step in steps}


def _last_end(feed: Feed) -> float:
    return max(step.end for step in feed)
