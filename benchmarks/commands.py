"""Every command, on the demo and on real Pacific data, against an empty Prefect flow and `import duckdb`."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import DATA, Cost, add_a_year_of_ocean, copy_of_project, fishcast, show, timed
from flows.runtime.server import QUIET

EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"
QUERY = "FROM latest_forecasts WHERE lead = 1 ORDER BY cpue DESC LIMIT 10"
FORMATS = {"netcdf": "nc", "geotiff": "tif", "geojson": "geojson", "parquet": "parquet", "csv": "csv"}


def empty_flow(prefect_home: Path, repeats: int = 1) -> Cost:
    environment = os.environ | QUIET | {"PREFECT_HOME": str(prefect_home)}
    environment["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "300"
    return timed(sys.executable, "-c", EMPTY_FLOW, env=environment, repeats=repeats)


def readers(config: Path, home: Path, size: str) -> None:
    bare = timed(sys.executable, "-c", "import duckdb", repeats=15)
    show("import duckdb", bare)
    for arguments in (["sql", QUERY], ["status"], ["--help"]):
        show(f"{size}: {arguments[0]}", fishcast(config, home, *arguments, repeats=15), bare, "import duckdb")
    show(f"{size}: report", fishcast(config, home, "report", repeats=3))
    for name, suffix in FORMATS.items():
        arguments = ["--format", name, "--fishery", "albacore", "--out", home / f"export.{suffix}"]
        show(f"{size}: export {name}", fishcast(config, home, "export", *arguments, repeats=3))


def pacific(folder: Path, first: Cost, later: Cost) -> None:
    config, home = copy_of_project("pacific", folder), folder / "home"
    run = ["run", "--fishery", "albacore", "--issue"]
    show("albacore: first run", fishcast(config, home, *run, "2019-01"), first, "first empty flow")
    show("albacore: nothing new", fishcast(config, home, *run, "2019-01", repeats=3), later, "later empty flow")

    add_a_year_of_ocean(folder)
    for issue in ("2019-02", "2019-03"):  # the first also brings December's ONI, which kriging trains on
        cost = fishcast(config, home, *run, issue)
        show(f"albacore: new ocean data, {cost.output.count('trained on')} fits", cost, later, "later empty flow")

    show("three fisheries: ingest", fishcast(config, folder / "all", "ingest"))
    show("three fisheries: run", fishcast(config, folder / "all", "run", "--issue", "2019-01"))
    readers(config, folder / "all", "three fisheries")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, later = empty_flow(folder / "prefect"), empty_flow(folder / "prefect", repeats=3)
        show("empty Prefect flow, new database", first)
        show("empty Prefect flow, later", later)
        home, config = folder / "demo", folder / "demo" / "demo" / "fishcast.toml"
        show("init", fishcast(folder / "new.toml", home, "init", "albacore"))
        show("demo", fishcast(config, home, "demo"))
        year = ["--fishery", "albacore", "--from", "2023-07", "--to", "2024-06"]
        show("demo: backtest of a year", fishcast(config, home, "backtest", *year))
        readers(config, home, "demo")
        if DATA.is_dir():
            pacific(folder, first, later)


if __name__ == "__main__":
    main()
