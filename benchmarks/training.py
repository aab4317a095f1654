"""The trainer against Keras's `fit()`, on the same network and examples.

python -m benchmarks.training          CPU time to the held-out score, on the real albacore of the papers
python -m benchmarks.training steps    time per step of all four networks, on random examples; meant for a GPU
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.warehoused import read_from
from models.networks import alexnet, builders, trainer
from models.networks.backend import device, keras
from models.networks.cnn_cross import CnnCross
from models.networks.dual_modal import DualModal
from models.networks.layers import cut_patches
from models.networks.recipe import STEPS_PER_CALL, WARM_UP_SHARE, Examples, Recipe
from models.studies import albacore, bigeye, protocol, squid
from models.studies.experiment import Experiment, Scores

LOG_LOSS = keras.losses.BinaryCrossentropy(from_logits=True)
CASES: dict[str, tuple[Any, Recipe, Recipe, float]] = {
    "cnn_cross": (CnnCross(), albacore.CNN_CROSS_QUICK, albacore.CNN_CROSS_PAPER, albacore.CNN_CROSS_VALIDATION_SHARE),
    "dual_modal": (DualModal(), DualModal.recipe, albacore.DUAL_MODAL_PAPER, 0),
}


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> tuple[Any, float]:
    began = clock()
    return work(), clock() - began


def stock_inputs(network: keras.Model, examples: Examples) -> dict[str, np.ndarray]:
    """Stock `fit()` gets its patches cut beforehand, outside the time."""
    columns = dict(examples.columns)
    if examples.field is not None:
        field, cuts = (keras.ops.array(each, "float32") for each in (examples.field, columns["cut"]))
        columns["patch"] = keras.ops.convert_to_numpy(cut_patches(field, cuts, network.input["patch"].shape[1]))
    return {name: columns[name].astype(tensor.dtype) for name, tensor in network.input.items()}


def stock_fit(
    network: keras.Model, examples: Examples, recipe: Recipe, steps_per_call: int, loss: Any = LOG_LOSS
) -> Callable:
    rate = recipe.rate
    if recipe.schedule == "cosine":
        warm_up = round(WARM_UP_SHARE * recipe.steps(examples))
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, recipe.steps(examples) - warm_up, warmup_target=rate, warmup_steps=warm_up
        )
    network.compile(trainer.OPTIMIZERS[recipe.optimizer](rate), loss, steps_per_execution=steps_per_call)
    target = examples.columns["target"].astype("float32")
    return partial(network.fit, stock_inputs(network, examples), target, recipe.batch, verbose=0)


def real_experiments(run: Any) -> list[Experiment]:
    from flows.reproduce import experiment_of

    return [experiment_of(run, study, f"albacore_{study}", "quick") for study in CASES]


def time_to_score(study: str, experiment: Experiment, seeds: range) -> None:
    model, quick, paper, validation_share = CASES[study]
    grounds = albacore.Grounds.of(experiment)
    state, examples = grounds.encoded(model)
    examples = examples.plus(target=grounds.samples.is_central)

    def ours(network: keras.Model, seed: int) -> Callable[[], Scores]:
        return partial(grounds.network_trial(quick, validation_share, network, examples), seed)

    def stock(recipe: Recipe, steps_per_call: int, network: keras.Model, seed: int) -> Callable[[], Scores]:
        own = examples[~grounds.is_test & ~protocol.set_aside(~grounds.is_test, validation_share, seed)]
        if recipe is quick:  # one long epoch, so that it takes the trainer's number of steps
            own, recipe = own[np.arange(quick.steps(own) * quick.batch) % len(own)], replace(quick, epochs=1)
        fit, test = stock_fit(network, own, recipe, steps_per_call), stock_inputs(network, examples[grounds.is_test])

        def trial() -> Scores:
            fit(epochs=recipe.epochs)
            return grounds.scores(expit(network.predict(test, verbose=0)[:, 0]))

        return trial

    trainings: dict[str, Callable] = {
        "quick recipe, fishcast": ours,
        f"quick recipe, fit(steps_per_execution={STEPS_PER_CALL})": partial(stock, quick, STEPS_PER_CALL),
        "paper's recipe, fit()": partial(stock, paper, 1),
    }
    for name, prepare in trainings.items():
        trials = []
        for seed in seeds:
            keras.utils.set_random_seed(seed)
            getattr(builders, study).cache_clear()  # a new network each time, so that every side pays to compile
            scores, seconds = timed(prepare(model.network(state, grounds.history), seed), time.process_time)
            trials.append((seconds, scores["central_recall"], scores["accuracy"]))
        seconds, recall, accuracy = np.mean(trials, axis=0)
        print(f"{study:<11} {name:<42} {seconds:6.1f} CPU s  recall {recall:.3f}  accuracy {accuracy:.3f}", flush=True)


def time_per_step() -> None:
    on_gpu, random = device() == "gpu", np.random.default_rng(0)
    count = 6400 if on_gpu else 64 * STEPS_PER_CALL
    width = 1.0 if on_gpu else alexnet.QUICK_WIDTH

    def examples_of(field: tuple[int, ...] | None = None, **shapes: tuple[int, ...]) -> Examples:
        columns = {name: random.random((count, *shape)) for name, shape in ({"target": ()} | shapes).items()}
        if field is None:
            return Examples(columns)
        cuts = random.random((count, 4)) * [*field[:3], np.radians(alexnet.MOST_TURN_DEGREES)]
        return Examples(columns | {"cut": cuts}, random.random(field, "float32"))

    tabular = examples_of(values=(3,)).plus(categories=random.integers(8, size=(count, 3)))
    pictures = examples_of((300, 240, 330, 1), values=(3,))  # the squid paper's seasons and box
    sequences = examples_of(modes=(12, 8), factors=(12, 12), ahead=(1, 12), target=(1, 8))
    cases: dict[str, tuple[Callable, tuple, Examples, Recipe]] = {
        "cnn_cross": (builders.cnn_cross, ((12, 23, 8), 3), tabular, albacore.CNN_CROSS_PAPER),
        "dual_modal": (
            builders.dual_modal,
            (5, 3),
            examples_of((192, 30, 110, 3), values=(3,)),
            albacore.DUAL_MODAL_PAPER,
        ),
        "emd_bilstm": (builders.emd_bilstm, (12, 8, 12, (1, 12), bigeye.PAPER_UNITS), sequences, bigeye.PAPER),
        "alexnet": (builders.alexnet, (alexnet.PIXELS, width), pictures, squid.PAPER),
    }
    print(f"{keras.backend.backend()} on the {device().upper()}; AlexNet at {width:.0%} width; compiling is not timed")
    for name, (build, shape, examples, paper) in cases.items():
        loss = trainer.squared_error if examples is sequences else trainer.log_loss
        epochs = 50 if on_gpu else 1
        recipe = replace(paper, epochs=epochs, schedule="constant", keeps_best=False)
        fresh = build.__wrapped__(*shape)  # type: ignore[attr-defined]
        fit = stock_fit(fresh, examples, recipe, STEPS_PER_CALL, "mse" if examples is sequences else LOG_LOSS)
        train = partial(trainer.train, build(*shape), examples, seed=0, loss=loss)
        fit(epochs=1)
        train(recipe=replace(recipe, most_steps=1))
        stock, ours = (
            1000 * timed(work)[1] / recipe.steps(examples)
            for work in (partial(fit, epochs=epochs), partial(train, recipe=recipe))
        )
        print(f"{name:<11} fit() {stock:7.2f} ms a step  fishcast {ours:7.2f}  {stock / ours:.1f} times as fast")
    if on_gpu:
        seconds = timed(
            partial(trainer.train, builders.alexnet.__wrapped__(alexnet.PIXELS, 1.0), pictures, squid.PAPER, 0)
        )[1]
        print(f"alexnet     {squid.PAPER.most_steps:,} steps, with compiling and turned patches: {seconds:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", nargs="?", choices=["score", "steps"], default="score")
    parser.add_argument("--seeds", type=int, default=3, help="trainings to average the time to the score over")
    options = parser.parse_args()
    if options.measure == "steps":
        time_per_step()
    else:
        for study, experiment in zip(CASES, read_from("papers", real_experiments), strict=True):
            time_to_score(study, experiment, range(options.seeds))


if __name__ == "__main__":
    main()
