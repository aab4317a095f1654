"""The trainer against Keras's stock `fit()`, on the same network and rows.

python -m benchmarks.training          time to the held-out score, on the real albacore of the papers
python -m benchmarks.training steps    time per step of all four networks, on random rows; meant for a GPU
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

# TensorFlow's own defaults, for both sides: fishcast's single thread would slow stock fit()'s input pipeline.
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "0")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "0")

from models.networks import alexnet, builders, cnn_cross, dual_modal, trainer
from models.networks.backend import device, keras
from models.networks.layers import cut_patches
from models.networks.recipe import STEPS_PER_CALL, Recipe, Rows
from models.studies import albacore, bigeye, protocol, squid
from models.studies.experiment import Experiment, Scores

DATA = Path(os.environ.get("FISHCAST_DATA", "../shared/data"))
SEEDS = range(3)
RACES: dict[str, tuple[Any, Recipe, Recipe, float]] = {
    "cnn_cross": (cnn_cross.CnnCross(), cnn_cross.QUICK, albacore.CNN_CROSS_PAPER, albacore.CNN_CROSS_VALIDATION_SHARE),
    "dual_modal": (dual_modal.DualModal(), dual_modal.QUICK, albacore.DUAL_MODAL_PAPER, 0),
}


def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, and seconds by the clock and of the CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - clock, time.process_time() - cpu


def stock_inputs(network: keras.Model, rows: Rows) -> dict[str, np.ndarray]:
    """Stock `fit()` gets its patches cut beforehand, outside the time."""
    columns = dict(rows.columns)
    if rows.field is not None:
        field, cuts = (keras.ops.array(each, "float32") for each in (rows.field, columns["cut"]))
        columns["patch"] = keras.ops.convert_to_numpy(cut_patches(field, cuts, network.input["patch"].shape[1]))
    return {name: columns[name].astype(tensor.dtype) for name, tensor in network.input.items()}


def stock_fit(network: keras.Model, rows: Rows, recipe: Recipe, is_regression: bool = False) -> Callable[..., Any]:
    is_sgd = recipe.optimizer == "sgd"
    optimizer = keras.optimizers.SGD(recipe.rate, momentum=0.9) if is_sgd else keras.optimizers.Adam(recipe.rate)
    network.compile(optimizer, "mse" if is_regression else keras.losses.BinaryCrossentropy(from_logits=True))
    target = rows.columns["target"].astype("float32")
    return partial(network.fit, stock_inputs(network, rows), target, recipe.batch, verbose=0)


def real_experiments(*studies: str) -> list[Experiment]:
    from flows.server import prefect_server
    from warehouse.home import Home

    config, experiments = (DATA.parent / "projects" / "papers.toml").resolve(), []
    with tempfile.TemporaryDirectory() as home, prefect_server(Home(Path(home))) as wait:
        from prefect import flow

        from flows.reproduce import experiment_of
        from flows.run import running

        @flow
        def load() -> None:
            with running("reproduce", str(config), home) as run:
                experiments.extend(experiment_of(run, study, f"albacore_{study}", "quick") for study in studies)

        wait()
        load()
    return experiments


def time_to_score(study: str, experiment: Experiment) -> None:
    model, quick, paper, validation_share = RACES[study]
    grounds = albacore.Grounds.of(experiment)
    state, rows = grounds.encoded(model)
    rows = rows.plus(target=grounds.samples.is_central)

    def ours(network: keras.Model, seed: int) -> Callable[[], Scores]:
        return partial(grounds.network_trial(quick, validation_share, network, rows), seed)

    def stock(network: keras.Model, seed: int) -> Callable[[], Scores]:
        fit = stock_fit(
            network, rows[~grounds.is_test & ~protocol.set_aside(~grounds.is_test, validation_share, seed)], paper
        )
        test = stock_inputs(network, rows[grounds.is_test])

        def trial() -> Scores:
            fit(epochs=paper.epochs)
            return grounds.scores(expit(network.predict(test, verbose=0)[:, 0]))

        return trial

    times = []
    for name, prepare in (("stock fit()", stock), ("fishcast", ours)):
        trials = []
        for seed in SEEDS:
            keras.utils.set_random_seed(seed)
            getattr(builders, study).cache_clear()  # a new network each time, so that both sides pay to compile
            trials.append(timed(prepare(model.network(state, grounds.history), seed)))
        times.append(np.mean([trial[1:] for trial in trials], axis=0))
        scores = {metric: [trial[0][metric] for trial in trials] for metric in ("central_recall", "accuracy")}
        shown = "  ".join(
            f"{metric} {np.mean(each):.3f} ± {np.std(each, ddof=1):.3f}" for metric, each in scores.items()
        )
        print(f"{study:<11} {name:<12} {times[-1][0]:6.1f} s ({times[-1][1]:6.1f} CPU s)  {shown}", flush=True)
    clock, cpu = times[0] / times[1]
    print(f"{study:<11} {clock:.1f} times sooner ({cpu:.1f} in CPU seconds)", flush=True)


def time_per_step() -> None:
    on_gpu, random = device() == "gpu", np.random.default_rng(0)
    count = 6400 if on_gpu else 64 * STEPS_PER_CALL
    width = 1.0 if on_gpu else alexnet.QUICK_WIDTH

    def rows_of(field: tuple[int, ...] | None = None, **shapes: tuple[int, ...]) -> Rows:
        columns = {name: random.random((count, *shape)) for name, shape in ({"target": ()} | shapes).items()}
        if field is None:
            return Rows(columns)
        cuts = random.random((count, 4)) * [*field[:3], np.radians(alexnet.MOST_TURN_DEGREES)]
        return Rows(columns | {"cut": cuts}, random.random(field, "float32"))

    tabular = rows_of(values=(3,)).plus(categories=random.integers(8, size=(count, 3)))
    pictures = rows_of((300, 240, 330, 1), values=(3,))  # the squid paper's seasons and box
    sequences = rows_of(modes=(12, 8), factors=(12, 12), ahead=(1, 12), target=(1, 8))
    cases: dict[str, tuple[Callable, tuple, Rows, Recipe]] = {
        "cnn_cross": (builders.cnn_cross, ((12, 23, 8), 3), tabular, albacore.CNN_CROSS_PAPER),
        "dual_modal": (builders.dual_modal, (5, 3), rows_of((192, 30, 110, 3), values=(3,)), albacore.DUAL_MODAL_PAPER),
        "emd_bilstm": (builders.emd_bilstm, (12, 8, 12, (1, 12), bigeye.PAPER_UNITS), sequences, bigeye.PAPER),
        "alexnet": (builders.alexnet, (alexnet.PIXELS, width), pictures, squid.PAPER),
    }
    print(f"{keras.backend.backend()} on the {device().upper()}; AlexNet at {width:.0%} width; compiling is not timed")
    for name, (build, shape, rows, paper) in cases.items():
        loss = trainer.squared_error if rows is sequences else trainer.log_loss
        epochs = 50 if on_gpu else 1
        recipe = replace(paper, epochs=epochs, schedule="constant", keeps_best=False)
        fit = stock_fit(build.__wrapped__(*shape), rows, recipe, is_regression=rows is sequences)  # type: ignore[attr-defined]
        train = partial(trainer.train, build(*shape), rows, seed=0, loss=loss)
        fit(epochs=1)
        train(recipe=replace(recipe, most_steps=1))
        stock, ours = (
            1000 * timed(work)[1] / recipe.steps(count)
            for work in (partial(fit, epochs=epochs), partial(train, recipe=recipe))
        )
        print(f"{name:<11} stock fit() {stock:7.2f} ms a step  fishcast {ours:7.2f}  {stock / ours:.1f} times as fast")
    if on_gpu:
        seconds = timed(
            partial(trainer.train, builders.alexnet.__wrapped__(alexnet.PIXELS, 1.0), pictures, squid.PAPER, 0)
        )[1]
        print(f"alexnet     {squid.PAPER.most_steps:,} steps, with compiling and turned patches: {seconds:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", nargs="?", choices=["score", "steps"], default="score")
    if parser.parse_args().measure == "steps":
        time_per_step()
    else:
        for study, experiment in zip(RACES, real_experiments(*RACES), strict=True):
            time_to_score(study, experiment)


if __name__ == "__main__":
    main()
