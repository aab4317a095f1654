"""Wall time and peak memory of whole commands, and the real projects that they run on."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("FISHCAST_DATA", "../shared/data")).resolve()
PACIFIC = DATA.parent / "projects" / "pacific.toml"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str


def timed(*command, repeats: int = 1, **options) -> Cost:
    """The median run. Memory is that of the largest process, and never reads below the caller's own."""
    costs = sorted((_once([str(part) for part in command], options) for _ in range(repeats)), key=lambda c: c.seconds)
    return costs[repeats // 2]


def fishcast(config: Path, home: Path, *arguments, repeats: int = 1) -> Cost:
    program = Path(sys.executable).with_name("fishcast")
    return timed(program, "--config", config, "--home", home, *arguments, repeats=repeats)


def show(work: str, cost: Cost, against: Cost | None = None, name: str = "") -> None:
    ratio = f"  {cost.seconds / against.seconds:5.2f}× {name}" if against else ""
    print(f"{work:52} {cost.seconds:7.2f} s {cost.megabytes:6.0f} MB{ratio}", flush=True)


def copy_of_project(name: str, folder: Path) -> Path:
    shutil.copytree(DATA, folder / "data", ignore=shutil.ignore_patterns("formats"), copy_function=shutil.copyfile)
    (folder / "projects").mkdir()
    return Path(shutil.copy(PACIFIC.with_stem(name), folder / "projects"))


def add_a_year_of_ocean(folder: Path) -> None:
    """The real series end with the catch, so the new file is last year's ocean, a year on."""
    import xarray as xr

    for path in (folder / "data" / "ocean").glob("*/*.2018.nc"):
        year = xr.load_dataset(path)
        path.parent.chmod(0o755)
        later_year = year.assign_coords(time=year.time.to_index().shift(365, "D")).drop_encoding()
        later_year.to_netcdf(path.with_name(path.name.replace("2018", "2019")))


def _once(command: list[str], options: dict) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{output.read()}")
        return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read())
