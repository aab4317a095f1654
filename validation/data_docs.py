"""The Data Docs: a page for each subject with Great Expectations' results, as counts and never values.

Its own site builder is not used, because those pages load scripts and a tracking image from other hosts.
"""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from validation.verdicts import Verdict

Listed = tuple[str, str, str, int, int, str | None]  # fishery, subject, when, errors, warnings, the page's address

PUBLIC_SUBJECTS = ("ocean.", "index.", "freshness")
_PAGES = Environment(loader=PackageLoader("validation", "pages"), autoescape=True, undefined=StrictUndefined)


def subject_page(title: str, when: str, verdicts: Sequence[Verdict], is_simulated: bool) -> str:
    # A backtest checks a subject once a fold. The page shows each expectation once: failed, if it ever did.
    shown = list({each.expectation: each for each in sorted(verdicts, key=lambda each: not each.success)}.values())
    failed = [(verdict.severity, _public_message(verdict)) for verdict in shown if not verdict.success]
    page = _PAGES.get_template("subject.html")
    return page.render(title=title, when=when, is_simulated=is_simulated, verdicts=shown, failed=failed)


def index_page(subjects: Sequence[Listed], is_simulated: bool) -> str:
    return _PAGES.get_template("index.html").render(title="Data Docs", subjects=subjects, is_simulated=is_simulated)


def _public_message(verdict: Verdict) -> str:
    """The pages are passed on. A logbook's file may be named after a vessel, and its cell may be one boat's ground."""
    if verdict.examples and verdict.subject.startswith(PUBLIC_SUBJECTS):
        path = str(verdict.examples[0].get("file") or "")
        return str(verdict.message).replace(path, Path(path).name)
    return f"{verdict.subject}: expected that {verdict.expectation}. `fishcast status` says where."
