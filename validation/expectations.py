"""Expectations that read as sentences."""

from collections.abc import Sequence
from typing import Any

import great_expectations.expectations as gxe
from great_expectations.expectations import Expectation

ERROR, WARNING = "critical", "warning"
LARGEST = 1e30  # a bound that refuses infinity


def has_rows(description: str, least: int = 1, most: int | None = None) -> Expectation:
    return gxe.ExpectTableRowCountToBeBetween(min_value=least, max_value=most, description=description)


def unique(columns: Sequence[str], description: str) -> Expectation:
    if len(columns) == 1:
        return gxe.ExpectColumnValuesToBeUnique(column=columns[0], description=description)
    return gxe.ExpectCompoundColumnsToBeUnique(column_list=list(columns), description=description)


def known(column: str, description: str = "", severity: Any = ERROR) -> Expectation:
    return gxe.ExpectColumnValuesToNotBeNull(
        column=column, description=description or f"{column} is never missing", severity=severity
    )


def between(column: str, low: float, high: float, description: str, severity: Any = ERROR) -> Expectation:
    return gxe.ExpectColumnValuesToBeBetween(
        column=column, min_value=low, max_value=high, description=description, severity=severity
    )


def not_negative(column: str) -> Expectation:
    return between(column, 0, LARGEST, f"{column} is finite and not negative")


def at_most(smaller: str, larger: str, description: str, mostly: float = 1) -> Expectation:
    return gxe.ExpectColumnPairValuesAToBeGreaterThanB(
        column_A=larger,
        column_B=smaller,
        or_equal=True,
        mostly=mostly,
        ignore_row_if="either_value_is_missing",
        description=description,
    )
