"""The folder that holds everything a run writes. It may hold the user's own files too, which are left alone."""

import os
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import Refusal
from warehouse.permissions import keep_private

MARK = ".fishcast"  # an empty file in each folder that fishcast made
# What tells the folders of release 0.1, which have no mark: a file in each, and words at that file's start.
UNMARKED = {
    "downloads": ("*-????????????/*/.notes.json", b'"used"'),
    "prefect": ("starting.lock", b""),
    "data-docs": ("index.html", "· fishcast</title>".encode()),
    "demo": ("data/oni.simulated.txt", b""),
}
REPORT_START = b'<link rel="icon" href="data:,">\n<title>Fishing-ground forecast'


@dataclass(frozen=True)
class Home:
    """Where the user has something of a usual name, fishcast's own is called `fishcast-NAME`."""

    folder: Path

    @property
    def warehouse(self) -> Path:
        return self.folder / "warehouse.duckdb"

    @property
    def published(self) -> Path:
        return self.folder / "fishcast.duckdb"

    @property
    def scratch(self) -> Path:
        """Unfinished files. Whoever takes the warehouse empties it, so a killed run leaves no litter for long."""
        return self.folder / ".fishcast-scratch"

    @property
    def downloads(self) -> Path:
        return self._own_folder("downloads")

    @property
    def prefect(self) -> Path:
        return self._own_folder("prefect")

    @property
    def data_docs(self) -> Path:
        return self._own_folder("data-docs")

    @property
    def demo(self) -> Path:
        return self._own_folder("demo")

    @property
    def report(self) -> Path:
        usual, spare = self._places("report.html")
        if has_words(usual, REPORT_START) and not usual.is_symlink():
            return usual
        return spare if os.path.lexists(usual) and has_words(spare, REPORT_START) else _vacant(usual, spare)

    def _own_folder(self, name: str) -> Path:
        (pattern, words), places = UNMARKED[name], self._places(name)
        own = [place for place in places if os.path.lexists(place / MARK)]
        own = own or [place for place in places if any(has_words(file, words) for file in place.glob(pattern))]
        return own[0] if own else _vacant(*places)

    def _places(self, name: str) -> tuple[Path, Path]:
        return self.folder / name, self.folder / f"fishcast-{name}"


def claim(folder: Path, *, private: bool = False) -> None:
    """Makes or marks one of the home's folders."""
    folder.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    if not (folder / MARK).exists():
        (folder / MARK).touch()
    if private:
        keep_private(folder)


def has_words(path: Path, words: bytes) -> bool:
    """Whether it is a readable file with these words near its start."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return words in file.read(2000)


def _vacant(usual: Path, spare: Path) -> Path:
    for place in (usual, spare):
        if not os.path.lexists(place):
            return place
    raise Refusal(f"{usual} and {spare} are not fishcast's own; move one of them, or choose another --home")
