"""Reads an ocean source once for all the run's fisheries that lack the same files. What is read waits in scratch."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

from flows.forecasting.selection import selected_models
from flows.runtime.failures import cause_of
from flows.runtime.run import Run
from flows.runtime.tasks import step
from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.ingest.files import Files
from warehouse.ingest.ocean import changes_of, reading_for
from warehouse.services.folders import folder_for

if TYPE_CHECKING:
    from warehouse.sources.ocean.reader import Reduced, Target

LEAST_BYTES_FOR_A_WORKER = 200_000_000  # less is read sooner than a process starts


@dataclass(frozen=True)
class Reading:
    targets: list[Target]
    task: Any  # a future, or the state of a task that has ended


@step("read", "read ocean.{key}", retries=1)
def read_ocean(
    key: str, ocean: OceanSource, paths: Sequence[Path], targets: list["Target"], scratch: Path
) -> list[tuple["Target", Path]]:
    from warehouse.sources.ocean.reader import reduce

    folder, parts = Path(mkdtemp(dir=scratch)), []
    for number, reduced in enumerate(reduce(paths, key, ocean, targets)):
        (folder / str(number)).write_bytes(pickle.dumps(reduced))
        parts.append((reduced.target, folder / str(number)))
    return parts


def start_reading(run: Run, name: str, source: str, files: Files, chosen: Sequence[str]) -> None:
    """A fishery whose needs cannot be worked out is passed over, and meets its error in its own turn."""
    project, folder = run.project, folder_for(run.project, run.home, name, source)

    def needs(fishery: str) -> tuple[tuple[Path, ...], list[Target]]:
        if source in project.sources_of(fishery) and folder_for(project, run.home, fishery, source) == folder:
            with suppress(Refusal):
                patches = selected_models(project, fishery, chosen).patches
                if (changes := changes_of(run.db, project, fishery, source, files, patches)).stale:
                    paths, targets = reading_for(
                        changes, project.fishery[fishery], project.ocean[source.partition(".")[2]]
                    )
                    return paths, list(targets)
        return (), []

    paths, targets = needs(name)
    if targets and (source, paths) not in run.readings:
        others = (needs(each) for each in run.selected if each not in run.fisheries)
        targets += [target for same, theirs in others if same == paths for target in theirs]
        run.readings[source, paths] = _start(run, source, paths, targets)


def reduced(run: Run, source: str, paths: tuple[Path, ...], targets: list[Target]) -> Iterator[Reduced]:
    reading, parts = run.readings.get((source, paths)), None
    if reading and set(targets) <= set(reading.targets):
        try:
            parts = run.workers.result(reading.task)
        except Exception as error:
            cause_of(error)
            if set(targets) == set(reading.targets):  # otherwise the fault may be another fishery's
                raise
    if parts is None:
        parts = run.workers.result(_start(run, source, paths, targets).task)
    for target, file in parts:
        if target in targets:
            yield pickle.loads(file.read_bytes())


def _start(run: Run, source: str, paths: tuple[Path, ...], targets: list[Target]) -> Reading:
    key = source.removeprefix("ocean.")
    given: dict[str, Any] = {"key": key, "ocean": run.project.ocean[key], "paths": paths, "targets": targets}
    run.progress.show(f"reading {source}")
    # NetCDF's library cannot be used from two threads.
    if sum(path.stat().st_size for path in paths) > LEAST_BYTES_FOR_A_WORKER and run.workers.are_processes:
        return Reading(targets, run.workers.submit(read_ocean, **given, scratch=run.home.scratch))
    return Reading(targets, read_ocean(**given, scratch=run.home.scratch, return_state=True))
