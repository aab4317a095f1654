"""The folder that holds everything a run writes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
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
        return self.folder / "scratch"

    @property
    def downloads(self) -> Path:
        return self.folder / "downloads"

    @property
    def prefect(self) -> Path:
        return self.folder / "prefect"

    @property
    def data_docs(self) -> Path:
        return self.folder / "data-docs"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"
