"""The four networks on a year of real Pacific forecasts, on this machine and then on another.

python -m benchmarks.devices save FILE       trains here, and saves the arrays, weights and forecasts
python -m benchmarks.devices compare FILE    forecasts from those weights, then trains anew; needs only `models/`
"""

import argparse
import lzma
import pickle
import time
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.warehoused import read_from
from models.central import central_labels
from models.folds import fold_of, issues_and_targets
from models.interface import Training
from models.registry import MODELS
from models.work import Done, Work, carry_out

FISHERIES = {"cnn_cross": "albacore", "dual_modal": "albacore", "emd_bilstm": "bigeye", "alexnet": "skipjack"}
FIRST_ISSUE, LAST_TARGET = date(2017, 1, 1), date(2018, 12, 1)


def works_of(run: Any) -> dict[str, Work]:
    from flows.forecasting.data import FisheryData
    from flows.forecasting.features import build_features
    from flows.ingesting.fishery import ingest_fishery

    works = {}
    for name, fishery in FISHERIES.items():
        ingest_fishery(run, fishery, [name])
        calendar, model = run.project.fishery[fishery].calendar, MODELS[name]
        data = FisheryData(run, fishery, calendar.number(LAST_TARGET), catch_delay=0)
        issue, history = (
            calendar.number(FIRST_ISSUE) - data.first_period,
            data.with_pixels(data.history, model.features),
        )
        fold = fold_of(range(issue, issue + 12), data.fishery.leads, history)
        table = build_features(name, data.fishery, data.first_period, model.features, history, issue, list(fold))
        works[name] = Work(model, table.samples, table.history, issue, fold, Training())
    return works


def figure_of(done: Done) -> np.ndarray:
    return done.forecast.p_central if done.forecast.cpue is None else done.forecast.cpue


def trained_twice(name: str, work: Work) -> Done:
    """The first fit also compiles. The error is the mean square, of `cpue` or else of `p_central`."""
    first, began = carry_out(replace(work, fold={work.fit_issue: work.fold[work.fit_issue]})), time.perf_counter()
    done = carry_out(work)
    forecasting, targets = time.perf_counter() - began - done.training_seconds, issues_and_targets(work.fold)[1]
    outcome = central_labels(work.history, targets) if done.forecast.cpue is None else work.history.catch.cpue[targets]
    apart = np.abs(figure_of(first) - figure_of(done)[: len(figure_of(first))]).max()
    print(
        f"{name:<11} {done.trained.device}, {done.trained.settings['steps']} steps: first fit"
        f" {first.training_seconds:.1f} s, again {done.training_seconds:.1f} s and {apart:.1g} apart,"
        f" twelve issues {forecasting:.1f} s, error {np.nanmean((figure_of(done) - outcome) ** 2):.4f}",
        flush=True,
    )
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["save", "compare"])
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    if options.step == "save":
        saved = {name: (work, trained_twice(name, work)) for name, work in read_from("pacific", works_of).items()}
        options.file.write_bytes(lzma.compress(pickle.dumps(saved), preset=0))
        return
    for name, (work, there) in pickle.loads(lzma.decompress(options.file.read_bytes())).items():
        trained_twice(name, work)
        here = carry_out(replace(work, trained=there.trained))
        print(f"{name:<11} from the saved weights, within {np.abs(figure_of(here) - figure_of(there)).max():.1g}")


if __name__ == "__main__":
    main()
