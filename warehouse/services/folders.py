"""Where in the home each source's downloads lie."""

from datetime import date
from pathlib import Path

from warehouse.config.project import Project
from warehouse.home import Home
from warehouse.services.cache import clear_unused
from warehouse.store.hashes import digest


def folder_for(project: Project, home: Home, fishery: str, source: str) -> Path:
    """A plain file is shared by all. A service cuts its data to boxes, which only fisheries that are alike share."""

    def asked_by(name: str) -> tuple:
        own = project.fishery[name]
        return own.grid, own.start_year, own.patch_degrees, own.models, list(project.ocean_of(name))

    first_alike = next(name for name in project.fishery if asked_by(name) == asked_by(fishery))
    owner = (source,) if project.sources_of(fishery)[source].path else (source, first_alike)
    # Names may not suit a folder.
    return home.downloads / f"{source.partition('.')[0]}-{digest(*owner)[:12]}"


def clear_abandoned(project: Project, home: Home, today: date) -> None:
    """For sources that have left the project. The others clear their own folders when they fetch."""
    wanted = {
        folder_for(project, home, name, source) for name in project.fishery for source in project.sources_of(name)
    }
    for folder in set(home.downloads.glob("*")) - wanted:
        clear_unused(folder, today)
