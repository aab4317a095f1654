"""Finds a source's files on disk, downloading them first where the source is remote."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from flows.forecasting.selection import selected_models
from flows.runtime.run import Run, current_run
from flows.runtime.tasks import step
from warehouse.ingest.files import matching
from warehouse.ingest.layers import layers_of
from warehouse.services.folders import folder_for
from warehouse.services.registry import is_remote

if TYPE_CHECKING:
    from warehouse.services.fetch import Fetched

FIRST_YEAR_DOWNLOADED = 2000  # for a fishery with no start_year


def files_of(run: Run, name: str, source: str, chosen: Sequence[str]) -> tuple[Sequence[Path], list[str]]:
    """Also gives what kept any file from being found. Fisheries that share a folder share its download."""
    settings, problems = run.project.sources_of(name)[source], list[str]()
    if not is_remote(settings.path):
        return matching(source, settings.path or "", problems), problems
    if (folder := folder_for(run.project, run.home, name, source)) not in run.downloads:
        run.downloads[folder] = download(name, source, chosen, folder)
    files, problem = run.downloads[folder].files, run.downloads[folder].problem
    return files, [problem if files else f"{problem}; see `fishcast status --sources`"] if problem else []


@step("download", "download {source}", retries=1)
def download(name: str, source: str, chosen: Sequence[str], folder: Path) -> "Fetched":
    from warehouse.services.fetch import Needs, fetch

    run, (kind, _, key) = current_run(), source.partition(".")
    project, fishery = run.project, run.project.fishery[name]
    # Other boxes would be downloaded anew, so a run of fewer models asks for the usual ones.
    patches = [*selected_models(project, name).patches, *selected_models(project, name, chosen).patches]
    # The source's own pixel size is not known yet, so patches are planned for the finest and the coarsest.
    layers = [
        layer
        for degrees in (0, 360)
        for layer in (layers_of(project, name, key, patches, degrees) if kind == "ocean" else [])
    ]
    grids = tuple(dict.fromkeys(layer.grid for layer in layers)) or (fishery.grid,)
    needs = Needs(grids, min(grid.degrees for grid in grids), date(fishery.start_year or FIRST_YEAR_DOWNLOADED, 1, 1))
    run.progress.show(f"{name}: downloading {source}")

    def show(done: int, total: int) -> None:
        run.progress.show(f"{name}: downloading {source}, request {done} of {total}")

    return fetch(source, project.sources_of(name)[source], needs, folder, run.today, show)
