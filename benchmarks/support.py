"""Thins real catch into one fleet's logbook, and forecasts from it, from late public data, and from both."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measure import DATA
from flows.forecasting.features import build_features
from models.folds import issues_and_targets, yearly_folds
from models.history import Catch, History
from models.interface import Training
from models.registry import MODELS
from models.work import Work, carry_out
from warehouse.config.fishery import Fishery
from warehouse.config.project import Project
from warehouse.home import Home
from warehouse.ingest.files import register
from warehouse.ingest.sets.gridding import in_cells, summed
from warehouse.ingest.sets.stage import stage_catch
from warehouse.land import sea_links
from warehouse.store.opening import opened

FISHERIES = {
    "albacore": Fishery(catch="longline", species="ALB", lat=(-40, -5), lon=(110, -135), cell_degrees=5),
    "bigeye": Fishery(catch="longline", species="BET", lat=(-15, 15), lon=(140, -150), cell_degrees=5),
}
SKIPJACK = Fishery(catch="seine", species="SKJ", lat=(-10, 10), lon=(140, -150), cell_degrees=1)
FILES = {"longline": "WCPFC_L_PUBLIC_BY_YY_MM.zip", "seine": "WCPFC_S_PUBLIC_BY_YY_MM_1x1.zip"}
FIRST_YEAR, LOGBOOK_YEAR, TEST_YEAR, LAST_YEAR = 1990, 2006, 2009, 2013
SHARE_OF_ROWS, SHARE_OF_EFFORT, EDGE, SCATTER = 0.15, 0.1, 1.5, 0.25
PUBLIC_DELAY = 17
SQUARE_DEGREES = 5


def observations(fishery: Fishery, data: Path) -> pl.DataFrame:
    path, source = data / "catch" / FILES[fishery.catch], f"catch.{fishery.catch}"
    project = Project(catch={fishery.catch: {"format": "wcpfc", "path": str(path)}}, fishery={"tuna": fishery})
    with TemporaryDirectory() as folder, opened(home := Home(Path(folder))) as db:
        stage_catch(db, project, "tuna", source, register(db, source, [path], "run", []), home.scratch)
        return in_cells(summed(db, source, fishery))


def basin(fishery: Fishery, data: Path) -> History:
    rows = observations(fishery, data)
    rows = rows.filter(rows["period"].is_between(12 * FIRST_YEAR, 12 * LAST_YEAR + 11))
    grid = fishery.grid
    effort, catch = np.full((2, 12 * (LAST_YEAR + 1 - FIRST_YEAR), grid.size), np.nan)
    place = rows["period"].to_numpy() - 12 * FIRST_YEAR, rows["cell"].to_numpy()
    effort[place], catch[place] = rows["effort"], rows["catch"]
    months = tuple(range(1, 13))
    return History(
        lat=np.repeat(grid.lats, grid.columns),
        lon=np.tile(grid.lons, grid.rows),
        is_sea=np.ones(grid.size, bool),
        links=sea_links(grid),
        cell_degrees=grid.degrees,
        first_year=FIRST_YEAR,
        calendar_months=np.array(months),
        season=months,
        stages=(months,),
        label="tercile",
        catch=Catch(effort, catch / effort),
    )


def thinned(public: Catch) -> Catch:
    """A young fleet that fishes few of the basin's cells, catches more per hook, and has luck of its own."""
    chance = np.random.default_rng(0)
    kept = np.where(chance.random(public.cpue.shape) < SHARE_OF_ROWS, 1, np.nan)
    kept[: 12 * (LOGBOOK_YEAR - FIRST_YEAR)] = np.nan
    luck = chance.gamma(SCATTER**-2, SCATTER**2, kept.shape)
    return Catch(kept * SHARE_OF_EFFORT * public.effort, kept * EDGE * luck * public.cpue)


def next_month(
    fishery: Fishery, history: History, truth: np.ndarray, cells: np.ndarray | slice = np.s_[:]
) -> tuple[float, Mapping]:
    """The RMSE at lead 1 over every cell that the basin fished, and the last fit's settings."""
    errors, model = [], MODELS["kriging"]
    for fold in yearly_folds(range(12 * (TEST_YEAR - FIRST_YEAR), len(truth)), 1, history):
        table = build_features.fn("", fishery, 12 * FIRST_YEAR, model.features, history, min(fold), list(fold))
        done = carry_out(Work(model, table.samples, history, min(fold), fold, Training()))
        errors.append(done.forecast.cpue[:, cells] - truth[issues_and_targets(fold)[1]])
    return float(np.sqrt(np.nanmean(np.square(errors)))), done.trained.settings


def compare(fishery: Fishery, data: Path) -> dict[str, float]:
    """Public data alone is given the true ratio of catch rates; with both, it has to be estimated."""
    history = basin(fishery, data)
    public, own = replace(history.catch, hidden=PUBLIC_DELAY), thinned(history.catch)
    truth = EDGE * public.cpue
    both, settings = next_month(fishery, replace(history, catch=own, support={"public": public}), truth)
    return {
        "own": next_month(fishery, replace(history, catch=own), truth)[0],
        "public": next_month(fishery, replace(history, catch=replace(public, cpue=truth)), truth)[0],
        "both": both,
        "ratio": settings["catch_ratio.public"],
    }


def compare_coarse(fishery: Fishery, data: Path) -> dict[str, float]:
    """The fleet is a share of the real rows, and the rest are summed to squares. Alone, those forecast their cells."""
    history = basin(fishery, data)
    whole, coarse = history.catch, fishery.on_squares(SQUARE_DEGREES, SQUARE_DEGREES / 2, SQUARE_DEGREES / 2)
    is_own = np.isfinite(thinned(whole).cpue)
    own = Catch(np.where(is_own, whole.effort, np.nan), np.where(is_own, whole.cpue, np.nan))
    square_of = fishery.grid.centres().select(coarse.grid.cell_of(pl.col("lat"), pl.col("lon"))).to_series().to_numpy()
    inside = np.eye(coarse.grid.size)[square_of]
    catch, effort = (np.nan_to_num(each * ~is_own) @ inside for each in (whole.cpue * whole.effort, whole.effort))
    effort[effort == 0] = np.nan
    public = Catch(effort, catch / effort, hidden=PUBLIC_DELAY)
    on_squares = replace(basin(coarse, data), catch=public)
    support = {"public": replace(public, square_of=square_of)}
    both, settings = next_month(fishery, replace(history, catch=own, support=support), whole.cpue)
    return {
        "own": next_month(fishery, replace(history, catch=own), whole.cpue)[0],
        "public": next_month(coarse, on_squares, whole.cpue, square_of)[0],
        "both": both,
        "ratio": settings["catch_ratio.public"],
    }


def main() -> None:
    for name, fishery in (FISHERIES | {"skipjack": SKIPJACK}).items():
        found, edge = (compare(fishery, DATA), EDGE) if name in FISHERIES else (compare_coarse(fishery, DATA), 1)
        print(
            f"{name}: RMSE {found['own']:.3f} from the logbook, {found['public']:.3f} from public data, "
            f"{found['both']:.3f} from both, {found['both'] / min(found['own'], found['public']):.2f}× the better; "
            f"catch ratio {found['ratio']:.2f} (true {edge})"
        )


if __name__ == "__main__":
    main()
