"""Periods: calendar months, or 8-day steps that restart each 1 January.

A period's number is `year * per_year + its place in the year`, so that leads and ages are plain sums.
"""

import math
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl


@dataclass(frozen=True)
class Calendar:
    period: str  # "month" or "8day"

    @property
    def per_year(self) -> int:
        return 12 if self.period == "month" else 46

    def number(self, day: date) -> int:
        place = day.month - 1 if self.period == "month" else (day.timetuple().tm_yday - 1) // 8
        return day.year * self.per_year + place

    def start(self, number: int) -> date:
        year, place = divmod(int(number), self.per_year)
        return date(year, place + 1, 1) if self.period == "month" else date(year, 1, 1) + timedelta(days=8 * place)

    def numbers(self, days: pl.Expr) -> pl.Expr:
        place = days.dt.month() - 1 if self.period == "month" else (days.dt.ordinal_day() - 1) // 8
        return days.dt.year() * self.per_year + place

    def starts(self, numbers: pl.Expr) -> pl.Expr:
        year, place = numbers // self.per_year, numbers % self.per_year
        if self.period == "month":
            return pl.date(year, place + 1, 1)
        return pl.date(year, 1, 1) + pl.duration(days=8 * place)

    def months(self) -> list[int]:
        """The month in which each period of a common year starts. Leap years use the same, so seasons do not move."""
        return [self.start(2001 * self.per_year + place).month for place in range(self.per_year)]

    def month_of(self, numbers: pl.Expr) -> pl.Expr:
        return (numbers % self.per_year).replace_strict(dict(enumerate(self.months())), return_dtype=pl.Int32)

    def periods_in(self, months: int) -> int:
        """The fewest periods that cover so many months."""
        return math.ceil(months * self.per_year / 12)

    def months_in(self, periods: int) -> int:
        """The delay of a source that lacks so many periods before an issue. Its age is a month more."""
        return math.ceil((periods + 1) * 12 / self.per_year) - 1

    def name(self, number: int) -> str:
        return self.start(number).strftime("%Y-%m" if self.period == "month" else "%Y-%m-%d")
