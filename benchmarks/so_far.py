"""What the first half of a month's sets add to the forecast of its second half, on real survey tows of lingcod."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from benchmarks.measure import PACIFIC, fishcast
from flows.forecasting.data import FisheryData
from flows.forecasting.features import build_features
from models.interface import Training
from models.registry import MODELS
from models.work import Work, carry_out
from warehouse.config.project import load_project
from warehouse.home import Home
from warehouse.ingest.sets.strata import strata_of
from warehouse.store.opening import opened

CONFIG, NAME = PACIFIC.with_name("logbooks.toml"), "lingcod"
DAYS = [date(year, month, 16) for year in range(2010, 2020) for month in (6, 7, 8, 9)]


def main() -> None:
    project, errors = load_project(CONFIG), {model: np.zeros(2) for model in ("kriging", "trees")}
    fishery, fits = project.fishery[NAME], {}
    with TemporaryDirectory() as folder:
        fishcast(CONFIG, Path(folder), "ingest", "--fishery", NAME)
        with opened(Home(Path(folder))) as db:
            for day in DAYS:
                number = fishery.calendar.number(day)
                data = FisheryData(SimpleNamespace(project=project, db=db), NAME, number, day=day)
                later = strata_of(db, data.own_catch, fishery, [], day, fishery.calendar.start(number + 1))
                issue, history = number - data.first_period, data.history
                without = replace(history, catch=replace(history.catch, so_far=None))
                for model, sums in errors.items():
                    given = (fishery, data.first_period, MODELS[model].features, history, issue, [])
                    samples = build_features.fn(model, *given).samples
                    for place, known in enumerate((without, history)):
                        fold, trained = {issue: np.array([issue])}, fits.get((model, day.year))
                        done = carry_out(Work(MODELS[model], samples, known, issue, fold, Training(), trained))
                        fits[model, day.year] = done.trained
                        error = done.forecast.cpue[0, later["cell"]] - (later["catch"] / later["effort"]).to_numpy()
                        sums[place] += (error**2).sum()
    for model, (before, after) in errors.items():
        print(f"{model}: the sets so far change the squared error by {after / before - 1:+.1%}")


if __name__ == "__main__":
    main()
