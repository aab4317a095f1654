"""The EMD-BiLSTM paper's experiment: all cells' rows strung into one series, each forecast from those before it."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import RandomForestRegressor

from models.interface import CannotTrain
from models.networks import builders, emd_bilstm, inputs, trainer
from models.networks.backend import keras
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Examples, Recipe
from models.series import Floats
from models.studies import protocol
from models.studies.experiment import Entry, Experiment, Scores

YEARS, MOST_SAMPLES = 5, 2000
MODES, STEPS = 8, 12  # the paper's seven modes and the residue
PAST_WINDOW = 256
QUICK = Recipe(rate=1e-2, batch=32, epochs=30, most_steps=600, keeps_best=True)
# The paper states no recipe or size; these are the usual ones.
PAPER, PAPER_UNITS = Recipe(rate=1e-3, batch=32, epochs=100, schedule="constant", keeps_best=True), 64


def emd_bilstm_entries(experiment: Experiment) -> list[Entry]:
    history = experiment.history
    period, cell = np.nonzero(np.isfinite(history.catch.cpue))
    recent = np.flatnonzero(period >= history.catch.end - YEARS * history.periods_per_year)[-MOST_SAMPLES:]
    if len(recent) < protocol.FEWEST_SAMPLES:
        raise CannotTrain(f"the study needs {protocol.FEWEST_SAMPLES} samples and the last years have {len(recent)}")
    places, row = Places(period[recent], cell[recent]), np.arange(len(recent))
    is_early, is_test = row < 0.8 * len(row), row >= 0.9 * len(row)
    is_training, is_validation = is_early & (row >= STEPS), ~is_early & ~is_test

    cpue = history.catch.cpue[places.period, places.cell]
    series = 0.1 + 0.9 * (cpue - cpue[is_early].min()) / (np.ptp(cpue[is_early]) or 1)
    mean, spread = series[is_early].mean(), series[is_early].std() or 1
    standard = (series - mean) / spread
    ranges = Ranges.of((name, places.pick(history.ocean[name].at)[is_early]) for name in experiment.samples.ocean)
    factors = 0.1 + 0.9 * np.hstack(
        [inputs.month_and_position(history, places), inputs.ocean_values(history, places, ranges)]
    )
    flat = np.hstack([_before(standard, STEPS), factors])
    recipe, units = (PAPER, PAPER_UNITS) if experiment.as_published else (QUICK, emd_bilstm.UNITS)

    def scores(standard_estimate: Floats) -> Scores:
        return protocol.error_scores(series[is_test], mean + spread * standard_estimate)

    def network_scores(network: keras.Model, examples: Examples, seed: int, loss: trainer.Loss) -> Scores:
        weights = trainer.train(network, examples[is_training], recipe, seed, loss, examples[is_validation])
        return scores(trainer.outputs(network, weights, examples[is_test]).reshape(is_test.sum(), -1).sum(axis=1))

    def recurrent(split: Callable[[], tuple[Floats, Floats]], bidirectional: bool = True) -> Callable[[int], Scores]:
        """`split` gives the modes of the steps before each row, and its target: its own modes, or just their sum."""

        def trial(seed: int) -> Scores:
            modes, target = split()
            examples = Examples(
                {"modes": modes, "factors": _before(factors, STEPS), "ahead": factors[:, None], "target": target}
            )
            loss = trainer.squared_error if target.shape[1] > 1 else trainer.squared_error_of_sum
            return network_scores(emd_bilstm.network_for(examples, units, bidirectional), examples, seed, loss)

        return trial

    @cache
    def of_whole_series() -> tuple[Floats, Floats]:
        modes = experiment.decompose(standard[None], MODES)[0]
        return _before(modes, STEPS), modes

    @cache
    def of_the_past() -> tuple[Floats, Floats]:
        return experiment.decompose(_before(standard, PAST_WINDOW), MODES)[:, -STEPS:], standard[:, None]

    def undivided() -> tuple[Floats, Floats]:
        return _before(standard[:, None], STEPS), standard[:, None]

    def perceptron(seed: int) -> Scores:
        examples = Examples({"values": flat, "target": standard})
        return network_scores(builders.perceptron((), flat.shape[1]), examples, seed, trainer.squared_error)

    def forest(seed: int) -> Scores:
        model = RandomForestRegressor(random_state=seed).fit(flat[is_training], standard[is_training])
        return scores(model.predict(flat[is_test]))

    def lookup(seed: int) -> Scores:
        return scores(protocol.lookup(places.cell, history.month_of(places.period), standard, is_early)[is_test])

    def published(mae: float, rmse: float) -> Scores:
        return {"mae": mae, "rmse": rmse}

    leaky = "As published: modes of the whole series, which leak the future"
    return [
        Entry("emd_bilstm", leaky, recurrent(of_whole_series), published(0.033, 0.056)),
        Entry("emd_bilstm_past_only", "Modes of the past alone, as a forecast has them", recurrent(of_the_past)),
        Entry("bilstm", "No decomposition", recurrent(undivided), published(0.051, 0.109)),
        Entry("lstm", "No decomposition, one direction", recurrent(undivided, False), published(0.068, 0.152)),
        Entry("perceptron", "512 hidden units", perceptron, published(0.081, 0.264)),
        Entry("random_forest", "100 trees", forest, published(0.317, 0.532)),
        Entry("lookup_table", "The cell's mean in that month", lookup, is_random=False),
    ]


def _before(values: Floats, steps: int) -> Floats:
    """[row, step, ...] the `steps` rows before each row, with zeros before the first."""
    padded = np.concatenate([np.zeros((steps, *values.shape[1:])), values[:-1]])
    return np.moveaxis(sliding_window_view(padded, steps, axis=0), -1, 1)
