"""A folder of downloads that all answer the same request, and what is remembered about them."""

import hashlib
import json
import shutil
from datetime import date, timedelta
from pathlib import Path

KEPT_UNUSED = timedelta(days=90)
NOTES = ".notes.json"


class Cache:
    """Named by a hash of the request, so that a changed configuration never takes old files for its own."""

    def __init__(self, parent: Path, request: object, today: date) -> None:
        self.folder = parent / hashlib.sha256(repr(request).encode()).hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.notes = _notes(self.folder)
        self.note(used=today.isoformat())
        for unfinished in self.folder.glob(".part-*"):
            unfinished.unlink()

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*"))

    def unfinished(self, name: str) -> Path:
        return self.folder / f".part-{name}"

    def note(self, **notes: str) -> None:
        self.notes |= notes
        self.unfinished(NOTES).write_text(json.dumps(self.notes))
        self.unfinished(NOTES).replace(self.folder / NOTES)


def clear_unused(parent: Path, today: date) -> None:
    for notes in list(parent.glob(f"*/{NOTES}")):
        if _notes(notes.parent).get("used", "") < (today - KEPT_UNUSED).isoformat():
            shutil.rmtree(notes.parent)


def _notes(folder: Path) -> dict[str, str]:
    try:
        return json.loads((folder / NOTES).read_text())
    except FileNotFoundError, ValueError:
        return {}
