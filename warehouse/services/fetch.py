"""Brings a source that lies behind a service or a URL into a local folder."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from warehouse.config.ocean import IndexSource, OceanSource
from warehouse.config.project import AnySource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.services import files, gridded, subsets
from warehouse.services.cache import Cache, clear_unused
from warehouse.services.client import Client, shown
from warehouse.services.registry import SERVICES
from warehouse.services.service import Service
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
    problems: list[str] = []
    if not (isinstance(source, OceanSource) and source.service):
        cache = Cache(folder, source.path, today)
        with _noting(problems), Client() as client:
            files.update(str(source.path), cache, client, _check_for(source))
            clear_unused(folder, today)
        return Fetched(cache.files, f"{name}: {problems[0]}" if problems else None)

    held: list[list[Path]] = []
    for host in source.hosts:  # their stamps and pixels may differ, so one host's files are never mixed with another's
        kind = _service(host)
        request = (f"{host.service}{kind.revision or ''}", host.url, host.dataset, host.variable, host.depths_m)
        caches = {
            box: Cache(folder, (*request, float(needs.degrees), tuple(box)), today)
            for box in subsets.boxes(needs.grids)
        }
        with _noting(problems), Client(kind.seconds_apart) as client:
            gridded.update(kind(host, client), caches, needs.degrees, needs.first_day, today, progress)
            clear_unused(folder, today)
            return Fetched(gridded.files_in_step(list(caches.values())), None)
        held.append(gridded.files_in_step(list(caches.values())))
    return Fetched(max(held, key=gridded.reach), f"{name}: {'; '.join(problems)}")


def probe(name: str, source: AnySource) -> str:
    """What a few quick requests show of the source, with no retries and no large download. One good host is enough."""
    hosts = source.hosts if isinstance(source, OceanSource) else [source]
    findings, answers = list[str](), 0
    for host in hosts:
        with _noting(findings), Client(patient=False) as client:
            findings.append(_probe(host, client))
            answers += 1
    if not answers:
        raise Refusal(f"{name}: {'; '.join(findings)}")
    return "; ".join(findings)


def _probe(source: AnySource, client: Client) -> str:
    if isinstance(source, OceanSource) and source.service:
        newest = _service(source)(source, client).newest(date.today())
        return f"{source.dataset} has {source.variable} up to {newest.date()}"
    url = files.locate(str(source.path), client)
    headers = client.peek(url).headers
    if "html" in headers.get("Content-Type", ""):
        raise Refusal(f"{shown(url)}: it sends a web page; to follow a link there, add #FILENAME to path")
    return f"{shown(url)} answers" + (f", last changed {when}" if (when := headers.get("Last-Modified")) else "")


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        problems.append(str(refusal))


def _service(source: OceanSource) -> type[Service]:
    return pkgutil.resolve_name(SERVICES[str(source.service)])


def _check_for(source: AnySource) -> Callable[[Path], object]:
    if isinstance(source, OceanSource):
        return lambda path: OceanFile(path, source)
    if isinstance(source, IndexSource):
        return lambda path: read_index(path, source.column, source.encoding)
    return Path.exists
