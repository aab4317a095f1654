"""Great Expectations' Data Docs, with counts and no values.

Its own page frame loads scripts and a tracking image from other hosts, so its sections are put in a plain one.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import great_expectations as gx
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaSectionView
from jinja2 import Environment, PackageLoader, StrictUndefined

from validation.verdicts import Verdict

Listed = tuple[str, str, str, int, int, str | None]  # fishery, subject, when, errors, warnings, the page's address

PUBLIC_SUBJECTS = ("ocean.", "index.", "freshness")
_PAGES = Environment(loader=PackageLoader("validation", "pages"), autoescape=True, undefined=StrictUndefined)


def subject_page(title: str, when: str, verdicts: Sequence[Verdict], is_simulated: bool) -> str:
    # A backtest checks a subject once a fold. The page shows each expectation once: failed, if it ever did.
    shown = list({each.expectation: each for each in sorted(verdicts, key=lambda each: not each.success)}.values())
    passed = sum(verdict.success for verdict in shown)
    result = gx.core.ExpectationSuiteValidationResult(
        success=passed == len(shown),
        results=[verdict.result for verdict in shown],
        suite_name="fishcast",
        statistics={"evaluated_expectations": len(shown), "successful_expectations": passed},
        meta={"great_expectations_version": gx.__version__},
    )
    _, *by_column = ValidationResultsPageRenderer(run_info_at_end=False).render(result).to_json_dict()["sections"]
    return _PAGES.get_template("subject.html").render(
        title=title,
        when=when,
        is_simulated=is_simulated,
        passed=passed,
        failed=[(verdict.severity, _public_message(verdict)) for verdict in shown if not verdict.success],
        sections=[_section_view().render({"section": section, "section_loop": {}}) for section in by_column],
    )


def index_page(subjects: Sequence[Listed], is_simulated: bool) -> str:
    return _PAGES.get_template("index.html").render(title="Data Docs", subjects=subjects, is_simulated=is_simulated)


def _public_message(verdict: Verdict) -> str:
    """The pages are passed on. A logbook's file may be named after a vessel, and its cell may be one boat's ground."""
    if verdict.examples and verdict.subject.startswith(PUBLIC_SUBJECTS):
        path = str(verdict.examples[0].get("file") or "")
        return str(verdict.message).replace(path, Path(path).name)
    return f"{verdict.subject}: expected that {verdict.expectation}. `fishcast status` says where."


@cache
def _section_view() -> DefaultJinjaSectionView:
    return DefaultJinjaSectionView()
