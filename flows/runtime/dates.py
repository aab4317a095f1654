"""Periods as users type them."""

import re
from calendar import monthrange
from datetime import date

from warehouse.errors import Refusal

EARLIEST_YEAR, LATEST_YEAR = 1900, 2200


def days_of(text: str, option: str) -> tuple[date, date]:
    """The first and last day of a month such as 2019-01, or a date twice."""
    found = re.fullmatch(r"(\d{4})[-/.](\d{1,2})(?:[-/.](\d{1,2}))?", text.strip())
    try:
        year, month, day = (int(part) for part in found.groups(1)) if found else (0, 0, 0)
        first = date(year, month, day)
    except ValueError:
        raise Refusal(f"{option} {text!r} is neither a month nor a date; write it as 2019-01 or 2019-01-17") from None
    if not EARLIEST_YEAR <= year <= LATEST_YEAR:
        raise Refusal(f"{option} {text!r} is outside the years {EARLIEST_YEAR} to {LATEST_YEAR}")
    return first, first if found and found[3] else first.replace(day=monthrange(year, month)[1])
