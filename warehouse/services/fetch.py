"""Brings a source that lies behind a service or a URL into a local folder."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from warehouse.config.ocean import IndexSource, OceanSource
from warehouse.config.project import AnySource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.services import files, gridded, plan
from warehouse.services.client import Client, shown
from warehouse.services.registry import SERVICES
from warehouse.services.service import Service
from warehouse.services.shelf import Shelf, clear_unused
from warehouse.sources.indices import read_index
from warehouse.sources.ocean.file import OceanFile


@dataclass(frozen=True)
class Needs:
    """What a gridded service is asked for. A file behind a URL is downloaded whole."""

    grids: Sequence[Grid]
    degrees: float  # the finest cell or pixel that will be made of it
    first_day: date


@dataclass(frozen=True)
class Fetched:
    files: list[Path]  # all that is held for these needs; with a problem, the last good ones, or none
    problem: str | None


def fetch(
    name: str,
    source: AnySource,
    needs: Needs,
    folder: Path,
    today: date,
    progress: gridded.Progress = lambda done, total: None,
) -> Fetched:
    """`folder` belongs to this source alone. A file whose data did not change is left untouched."""
    problem, is_gridded = None, isinstance(source, OceanSource) and source.service
    try:
        if isinstance(source, OceanSource) and source.service:
            request = (
                source.service,
                source.url,
                source.dataset,
                source.variable,
                source.depths_m,
                float(needs.degrees),
            )
            by_box = {box: Shelf(folder, (*request, tuple(box)), today) for box in plan.boxes(needs.grids)}
            shelves, kind = list(by_box.values()), _service(source.service)
            with Client(kind.seconds_apart) as client:
                gridded.update(kind(source, client), by_box, needs.degrees, needs.first_day, today, progress)
        else:
            shelves = [Shelf(folder, source.path, today)]
            with Client() as client:
                files.update(str(source.path), shelves[0], client, _check_for(source))
        clear_unused(folder, today)
    except Refusal as refusal:
        problem = f"{name}: {refusal}"
    return Fetched(gridded.files_in_step(shelves) if is_gridded else shelves[0].files, problem)


def probe(name: str, source: AnySource) -> str:
    """What a few quick requests show of the source, with no retries and no large download."""
    try:
        with Client(patient=False) as client:
            if isinstance(source, OceanSource) and source.service:
                newest = _service(source.service)(source, client).newest(date.today())
                return f"{source.dataset} has {source.variable} up to {newest.date()}"
            url = files.locate(str(source.path), client)
            headers = client.peek(url).headers
            if "html" in headers.get("Content-Type", ""):
                raise Refusal(f"{shown(url)}: it sends a web page; to follow a link there, add #FILENAME to path")
            return f"{shown(url)} answers" + (
                f", last changed {when}" if (when := headers.get("Last-Modified")) else ""
            )
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None


def _service(name: str) -> type[Service]:
    return pkgutil.resolve_name(SERVICES[name])


def _check_for(source: AnySource) -> Callable[[Path], object]:
    if isinstance(source, OceanSource):
        return lambda path: OceanFile(path, source)
    if isinstance(source, IndexSource):
        return lambda path: read_index(path, source.column, source.encoding)
    return Path.exists
