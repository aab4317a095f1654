"""How an index file parts its fields and writes its dates. Titles and headers vary too much to tell by."""

import csv
import re
from datetime import date
from itertools import combinations, product
from typing import NamedTuple

SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]  # by middle month
NAMES = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
MONTHS = {name: place + 1 for place in range(12) for name in (SEASONS[place], NAMES[place], str(place + 1))}
# DECJAN and DECJANFEB are the January of their row's year, as in MEI and ONI.
MONTHS |= {"".join((NAMES * 3)[place + 11 :][:length]): place + 1 for place in range(12) for length in (2, 3)}
YEAR, MONTH, DAY = r"(?P<year>(1[6-9]|2[01])\d\d)(\.0+)?", r"(?P<month>\d\d?|[A-Z]{3,9})(\.0+)?", r"\d\d?"
SPELLINGS = [
    rf"{YEAR}(?P<mark>\W){MONTH}((?P=mark){DAY})?",
    rf"{YEAR}M?(?P<month>\d\d)(\d\d)?",
    rf"{MONTH}\W{YEAR}",
    rf"{DAY}(?P<mark>\W){MONTH}(?P=mark){YEAR}",
    rf"{MONTH}(?P<mark>\W){DAY},?(?P=mark){YEAR}",
    rf"{YEAR}(?P<fraction>\.\d+)",
    YEAR,
]
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(E[-+]?\d+)?")
BLANK = re.compile(r"#?N/?A|NAN|NULL|[-*]*")


class IndexLayout(NamedTuple):
    spelling: str  # of the date; YEAR where a row holds a year's twelve values
    delimiter: str
    dated_by: tuple[int, ...]  # one column or two

    def date_of(self, row: list[str]) -> date | None:
        """None for a title, a header, a note, or the first and last year that some files open with."""
        when = " ".join(row[place] for place in self.dated_by if place < len(row))
        if row[0].startswith("#") or not (found := re.fullmatch(rf"{self.spelling}([T ]{DAY}:.*)?", when)):
            return None
        others = [field for place, field in enumerate(row) if place not in self.dated_by]
        has_value = len(others) == 1 or any(NUMBER.fullmatch(each) or BLANK.fullmatch(each) for each in others)
        if self.spelling == YEAR:
            has_value = any(map(NUMBER.fullmatch, others[: self.dated_by[0] + 1] if len(row) < 13 else others))
            has_value &= not re.fullmatch(YEAR, "".join(others))
        parts = found.groupdict()
        name = parts.get("month", "1").lstrip("0")
        month = MONTHS.get(name if name[3:6] in NAMES else name[:3])
        if "fraction" in parts:  # of the year, at the month's start or middle, and rounded
            month = min(int(float(parts["fraction"]) * 12 + 1.05), 12)
        return date(int(parts["year"]), month, 1) if month and has_value else None


def fields_of(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":  # fields of a fixed width run together before a minus sign
        return re.sub(r"(\.\d+|^ *\d{4}(?=-\d+\.))(?=-\d)", r"\1 ", line.replace('"', "")).split()
    return [field.strip().lstrip("'") for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def layout_of(lines: list[str]) -> IndexLayout:
    """The one that finds the most different months in the middle of the file."""
    lines = [line for line in lines if re.search(r"\d{4}", line)]
    rows = {
        mark: [fields_of(line[:999], mark) for line in lines[max(len(lines) // 2 - 20, 0) :][:40]] for mark in ";\t|, "
    }

    def months(layout: IndexLayout) -> float:
        dated = {day: row for row in rows[layout.delimiter] if (day := layout.date_of(row))}
        # A year's row must outweigh the month that its first value could be taken for, but not a wide row a month.
        return sum(1.5 if len(row) > 12 else 0.01 for row in dated.values()) if layout.spelling == YEAR else len(dated)

    columns = [*combinations(range(5), 1), *combinations(range(5), 2)]
    return max(map(IndexLayout._make, product(SPELLINGS, rows, columns)), key=months)
