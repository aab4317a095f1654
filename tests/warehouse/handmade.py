"""A warehouse filled by hand, whose figures follow from a cell's position so that tests can work them out."""

import json
from contextlib import contextmanager
from datetime import date, datetime

import polars as pl

from flows.ingesting.scoring import store_scores
from warehouse.areas.sync import sync_areas
from warehouse.config.project import Project
from warehouse.home import Home
from warehouse.store.database import insert, replace, scalar, select
from warehouse.store.opening import opened
from warehouse.store.publish import publish

ISSUED = date(2019, 1, 1)
UNIT = "fish per 1000 hooks"
# Sixteen cells around Fiji, half of them east of 180°.
FIJI = {"lat": (-30, -10), "lon": (170, -170), "cell_degrees": 5}
UNFISHED = (-27.5, -172.5)
RARELY_FISHED = (-27.5, 172.5)


def expected_cpue(lat, lon, lead):
    """Highest in the south-east. Takes numbers or Polars expressions."""
    return -lat + (lon % 360 - 170) / 10 + lead


def square(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def feature(*rings, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": rings}}


def area(path, kind, *features, **keys):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return {"path": str(path), "kind": kind, **keys}


def project_of(fisheries, areas=None):
    return Project.model_validate(
        {
            "catch": {"logs": {"format": "wcpfc", "path": "unread.zip"}},
            "fishery": {name: {"catch": "logs", "species": "ALB", **box} for name, box in fisheries.items()},
            "area": areas or {},
        }
    )


@contextmanager
def filling(folder, project, is_simulated=False):
    """Yields the private warehouse with the project's fisheries and their catch, and then publishes it."""
    home = Home(folder)
    with opened(home) as db:
        for name in project.fishery:
            add_fishery(db, project, name, is_simulated)
        add_run(db, "run-1", "succeeded")
        yield db
        for name in project.fishery:
            add_outcomes(db, project, name)
        publish(db, home)


def add_outcomes(db, project, name):
    """Scores the forecasts, and leaves `skill` as the test wrote it."""
    written = select(db, "skill", fishery=name)
    store_scores(db, project, name, date(2030, 1, 1))
    replace(db, "skill", written, fishery=name)


def add_run(db, run_id, status, message=None, command="run"):
    started_at = datetime(2019, 1, 1 + scalar(db, "SELECT count(*) FROM runs"))
    run = {"run_id": run_id, "command": command, "status": status, "started_at": started_at, "message": message}
    insert(db, "runs", [run])


def add_notice(db, fishery, cause, message=None):
    add_run(db, run_id := f"failed for {fishery}", "failed", message)
    insert(db, "notices", [{"fishery": fishery, "run_id": run_id, "cause": cause, "message": message}])


def add_fishery(db, project, name, is_simulated):
    fishery = project.fishery[name]
    grid = fishery.grid
    box = {"south": grid.south, "north": grid.north, "west": grid.west, "east": grid.east, "cell_degrees": grid.degrees}
    about = {"species": "ALB", "unit": UNIT, "period": fishery.period, "label": "tercile", "catch_source": "catch.logs"}
    insert(db, "fisheries", [box | about], fishery=name, is_simulated=is_simulated)
    insert(db, "cells", grid.centres().drop("cell"), fishery=name, is_sea=True)
    db.execute(
        "INSERT INTO observations BY NAME SELECT fishery, lat, lon, day::DATE AS period_start, -lat AS cpue "
        "FROM cells, range(DATE '2017-01-01', DATE '2019-01-01', INTERVAL 1 MONTH) AS days(day) "
        f"WHERE fishery = ? AND (lat, lon) <> {UNFISHED} AND ((lat, lon) <> {RARELY_FISHED} OR day = '2017-01-01')",
        [name],
    )
    sync_areas(db, project, name)


def add_forecast(db, project, name, issued=ISSUED, kind="replay", leads=3, cpue=expected_cpue, catch_delay=0, age=1):
    fishery = project.fishery[name]
    calendar = fishery.calendar
    rows = fishery.grid.centres().drop("cell").join(pl.DataFrame({"lead": range(1, leads + 1)}), how="cross")
    mean = cpue(pl.col("lat"), pl.col("lon"), pl.col("lead"))
    rows = rows.with_columns(
        target_start=calendar.starts(calendar.number(issued) + pl.col("lead") - 1),
        cpue=mean,
        cpue_p10=mean / 2,
        cpue_p90=mean * 2,
        p_central=mean.rank() / pl.len(),
        p_catch=0.25,
        is_central=mean > mean.median(),
        normal=mean - 3,
        catch_part=1.0,
        ocean_part=2.0,
    )
    key = {"fishery": name, "issued": issued, "run_id": "run-1"}
    ids = {"model": "ensemble", "set_id": scalar(db, "SELECT nextval('private.set_ids')"), "model_id": "model-1"}
    insert(db, "forecast_sets", [key | ids], kind=kind, catch_delay=catch_delay, is_current=True, is_screened=True)
    if kind == "backtest":
        insert(db, "backtests", rows, **key, **ids, catch_delay=catch_delay)
        return
    insert(db, "forecasts", rows, **key, **ids)
    ages = {"newest_period": calendar.start(calendar.number(issued) - age), "age_months": age, "delay_months": 0}
    insert(db, "input_ages", [key | ages], source="catch.logs", is_late=False, is_own_catch=True)


def add_skill(db, name, lead, skill, kind="backtest", catch_delay=0):
    row = {"skill": skill, "skill_low": skill - 0.05, "skill_high": skill + 0.05, "periods": 24, "top_cpue_ratio": 1.5}
    row |= {"zero_share": 0.5, "catch_skill": 0.12}
    for score, gain in {"gain_over_fleet": 2 * skill, "gain_over_climatology": skill / 2}.items():
        row |= {score: gain, f"{score}_low": gain - 0.06, f"{score}_high": gain + 0.06}
    row |= {"first_target": date(2017, 1, 1), "last_target": date(2018, 12, 1)}
    insert(db, "skill", [row], fishery=name, model="ensemble", lead=lead, kind=kind, catch_delay=catch_delay)
