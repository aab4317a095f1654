"""Runs expectations on a frame with Great Expectations, and says in plain words what failed and where."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import great_expectations as gx
import polars as pl
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from great_expectations.expectations import Expectation

from validation.expectations import WARNING

FAILED_ROWS_KEPT = 20

Place = Callable[[Mapping[str, Any]], str]


@dataclass(frozen=True)
class Verdict:
    subject: str
    expectation: str
    severity: str  # "error" or "warning"
    success: bool
    rows: int
    failed_rows: int
    message: str | None  # names the place, and never the values
    examples: list[dict[str, Any]]  # the first rows that failed; private

    @property
    def refuses(self) -> bool:
        return self.severity == "error" and not self.success


def _place(row: Mapping[str, Any]) -> str:
    line, cell = row.get("line"), "lat" in row and f"cell at lat {row['lat']:g}, lon {row['lon']:g}"
    period = row.get("target_start") or row["period_start"]
    return ", ".join(
        map(str, filter(None, [row.get("file"), line and f"line {line}", row.get("variable"), period, cell]))
    )


def judge(
    subject: str, rows: pl.DataFrame, expectations: Sequence[Expectation], place: Place = _place
) -> list[Verdict]:
    """Each expectation's `description` says what should hold. `place` names a row for the user."""
    validated = (
        _whole_frame()
        .get_batch({"dataframe": rows.to_pandas()})
        .validate(
            gx.ExpectationSuite(subject, expectations=list(expectations)),
            result_format={"result_format": "SUMMARY", "partial_unexpected_count": FAILED_ROWS_KEPT},
        )
    )
    return [_verdict(subject, rows, result, place) for result in validated.results]


@cache
def _whole_frame() -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars={"globally": False},  # type: ignore[arg-type]
    )
    frames = (
        gx.get_context(mode="ephemeral", project_config=config)
        .data_sources.add_pandas("fishcast")
        .add_dataframe_asset("frames")
    )
    return frames.add_batch_definition_whole_dataframe("whole")


def _verdict(subject: str, rows: pl.DataFrame, result: Any, place: Place) -> Verdict:
    expectation = result.expectation
    failed = result.result.get("unexpected_count") or 0
    examples = rows[result.result.get("partial_unexpected_index_list") or []].to_dicts()
    if result.success:
        message = None
    elif not result.result:  # it crashed, which Great Expectations reports like a failure
        message = f"{subject}: could not check that {expectation.description}: {_crash(result.exception_info)}"
    elif examples:
        more = f" (and {failed - 1:,} more)" if failed > 1 else ""
        message = f"{subject}: {place(examples[0])}{more}: expected that {expectation.description}"
    else:
        message = f"{subject}: expected that {expectation.description}"
    severity = "warning" if expectation.severity == WARNING else "error"
    return Verdict(
        subject, expectation.description, severity, bool(result.success), len(rows), failed, message, examples
    )


def _crash(information: Mapping[str, Any]) -> str:
    details = information if "exception_message" in information else next(iter(information.values()))
    return details["exception_message"]
