"""Finds a source's files on disk, downloading them first where the source is remote."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from flows.forecasting.selection import selected_models
from flows.runtime.run import Run
from models.interface import Patch
from warehouse.ingest.files import matching
from warehouse.ingest.layers import layers_of
from warehouse.services.folders import folder_for
from warehouse.services.registry import is_remote

FIRST_YEAR_DOWNLOADED = 2000  # for a fishery with no start_year


def files_of(run: Run, name: str, source: str, patches: Sequence[Patch], problems: list[str]) -> Sequence[Path]:
    """What kept any file from being found is added to `problems`."""
    settings = run.project.sources_of(name)[source]
    if not is_remote(settings.path):
        return matching(source, settings.path or "", problems)

    from warehouse.services.fetch import Needs, fetch

    fishery, (kind, _, key) = run.project.fishery[name], source.partition(".")
    # Other boxes would be downloaded anew, so a run of fewer models asks for the usual ones.
    patches = [*selected_models(run.project, name).patches, *patches]
    # The source's own pixel size is not known yet, so patches are planned for the finest and the coarsest.
    layers = [
        layer
        for degrees in (0, 360)
        for layer in (layers_of(run.project, name, key, patches, degrees) if kind == "ocean" else [])
    ]
    grids = tuple(dict.fromkeys(layer.grid for layer in layers)) or (fishery.grid,)
    needs = Needs(grids, min(grid.degrees for grid in grids), date(fishery.start_year or FIRST_YEAR_DOWNLOADED, 1, 1))
    folder = folder_for(run.project, run.home, name, source)
    run.progress.show(f"{name}: downloading {source}")

    def show(done: int, total: int) -> None:
        run.progress.show(f"{name}: downloading {source}, request {done} of {total}")

    fetched = fetch(source, settings, needs, folder, run.today, show)
    if fetched.problem:
        problems.append(fetched.problem if fetched.files else f"{fetched.problem}; see `fishcast status --sources`")
    return fetched.files
