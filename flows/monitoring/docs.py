"""Keeps the Data Docs in the home: each fishery and subject has a page, from the last run that checked it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from validation.data_docs import index_page, subject_page
from validation.verdicts import Verdict
from warehouse.home import Home, claim
from warehouse.permissions import make_ordinary
from warehouse.store.hashes import digest

LAST_CHECKS = """
    SELECT fishery, subject, strftime(started_at, '%Y-%m-%d %H:%M UTC'),
           count(*) FILTER (NOT success AND severity = 'error'), count(*) FILTER (NOT success AND severity = 'warning')
    FROM checks JOIN runs USING (run_id)
    GROUP BY fishery, subject, started_at
    QUALIFY started_at = max(started_at) OVER (PARTITION BY fishery, subject)
    ORDER BY ALL
"""


def write_data_docs(
    snapshot: DuckDBPyConnection, home: Home, verdicts: Sequence[tuple[str, Verdict]], is_simulated: bool
) -> None:
    checked = defaultdict(list)
    for fishery, verdict in verdicts:
        checked[fishery, verdict.subject].append(verdict)
    if not (folder := home.data_docs).exists():
        folder.mkdir()
        make_ordinary(folder)
    claim(folder)
    listed = []
    for fishery, subject, when, errors, warnings in snapshot.execute(LAST_CHECKS).fetchall():
        name = re.sub(r"\W", "-", f"{fishery} {subject}", flags=re.A)[:80] + f"-{digest(fishery, subject)[:6]}.html"
        if own := checked.get((fishery, subject)):
            _put(home, folder / name, subject_page(f"{fishery}: {subject}", when, own, is_simulated))
        listed.append((fishery, subject, when, errors, warnings, name if (folder / name).exists() else None))
    _put(home, folder / "index.html", index_page(listed, is_simulated))


def _put(home: Home, path: Path, page: str) -> None:
    draft = home.scratch / path.name
    draft.write_text(page, encoding="utf-8")
    make_ordinary(draft)
    draft.replace(path)
