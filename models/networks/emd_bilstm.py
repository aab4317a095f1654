"""EMD-BiLSTM (Yuan, Zhang and Zhang 2021): a BiLSTM per mode of a cell's past CPUE, and the sum of their forecasts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from models.history import History, Windows
from models.interface import CannotTrain, Forecast, Model, Samples, Sequence, Trained, Training
from models.networks import inputs
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Examples, Recipe
from models.series import Floats, Ints

UNITS = 16
TARGETS_PER_WINDOW = 12
FARTHEST_YEARS = 4  # catch three years old, and a year of leads
MOST_DEVIATIONS = 6  # a lucky set on little effort is not let to swamp the inputs
QUICK = Recipe(rate=1e-2, batch=64, epochs=7)


class EmdBiLstm(Model):
    features = Sequence(window=36, steps=12, modes=4, most_samples=3000)
    is_network = True

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        from models.networks import backend, trainer

        device = backend.required_device(training)
        assert samples.windows, "a model that declares sequences is given windows"
        targets, cpue, weight = _later_catches(history, samples.windows, np.random.default_rng(training.seed))
        if not weight.any():
            raise CannotTrain("no cell has been fished twice yet, so there is nothing to learn a forecast from")
        known = weight > 0
        mean, spread = cpue[known].mean(), cpue[known].std() or 1
        farthest = (targets - samples.windows.origin[:, None])[known].max()
        state = Ranges.of(samples.ocean.items()).to_state()
        state |= {"scale": np.array([mean, spread]), "farthest": np.array(farthest)}

        examples = _examples(state, history, samples.windows, targets)
        examples = examples.plus(target=(cpue - mean) / spread, weight=weight)
        network, loss = network_for(examples), trainer.squared_error_of_sum
        weights = trainer.train(network, examples, QUICK, training.seed, loss)
        rmse = float(np.sqrt(trainer.mean_loss(network, weights, examples, loss)) * spread)
        settings = {"rate": QUICK.rate, "batch": QUICK.batch, "steps": QUICK.steps(examples), "units": UNITS}
        return Trained(state | {"weights": weights}, device, {"training_rmse": rmse}, settings)

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        from models.networks import trainer

        assert history.windows, "a model that declares sequences is given windows"
        windows = history.windows.where(history.windows.origin == history.catch.end - 1)
        mean, spread = trained.state["scale"]
        cpue = np.full((len(targets), len(history.lat)), mean)  # cells with no window, as on land, keep this
        for first in range(0, len(targets), TARGETS_PER_WINDOW):
            these = targets[first : first + TARGETS_PER_WINDOW]
            examples = _examples(trained.state, history, windows, np.resize(these, TARGETS_PER_WINDOW)[None])
            modes = trainer.outputs(network_for(examples), trained.state["weights"], examples)[:, : len(these)]
            cpue[first : first + len(these), windows.cell] += spread * modes.sum(axis=-1).T
        return Forecast(cpue=cpue.clip(min=0))


def _later_catches(history: History, windows: Windows, random: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """[window, target]: later periods in which the cell was fished, near ones more often; their CPUE and weight."""
    catch = history.catch
    horizons = np.arange(1, FARTHEST_YEARS * history.periods_per_year + 1)
    later, cell = (windows.origin[:, None] + horizons).clip(max=len(catch.cpue) - 1), windows.cell[:, None]
    is_fished = np.isfinite(catch.cpue[later, cell]) & (later - windows.origin[:, None] == horizons)
    chance = np.where(is_fished, random.gumbel(size=later.shape) - np.log(horizons), -np.inf)
    chosen = np.argsort(-chance, axis=1, kind="stable")[:, :TARGETS_PER_WINDOW]
    targets, is_fished = np.take_along_axis(later, chosen, 1), np.take_along_axis(is_fished, chosen, 1)
    effort = np.where(is_fished, catch.effort[targets, cell], 0)
    # CPUE is noisier on little effort, and hardly less so past the usual effort.
    weight = effort / (effort + np.median(effort[is_fished])) if is_fished.any() else effort
    return targets, np.nan_to_num(catch.cpue[targets, cell]), weight


def _examples(state: Mapping[str, np.ndarray], history: History, windows: Windows, targets: Ints) -> Examples:
    ranges, (mean, spread) = Ranges.from_state(state), state["scale"]
    origin = windows.origin[:, None]

    def in_own_cells(periods: Ints) -> Places:
        period, cell = np.broadcast_arrays(periods, windows.cell[:, None])
        return Places(period, cell)

    past, ahead = in_own_cells(origin + np.arange(1 - windows.modes.shape[1], 1)), in_own_cells(targets)

    def factors(places: Places, *more: np.ndarray) -> Floats:
        season = 2 * np.pi * places.period / history.periods_per_year
        position = inputs.month_and_position(history, places)[..., 1:]
        scaled = np.concatenate([position, inputs.ocean_values(history, places, ranges)], axis=-1)
        return np.concatenate([2 * scaled - 1, np.stack([np.sin(season), np.cos(season), *more], axis=-1)], axis=-1)

    modes = windows.modes / spread
    modes[..., -1] -= mean / spread
    usual = (_usual_cpue(history, origin, ahead, windows.modes.sum(axis=-1).mean(axis=1)[:, None]) - mean) / spread
    years_ahead = (ahead.period - origin).clip(1, state["farthest"]) / history.periods_per_year
    columns = {
        "modes": modes,
        "factors": factors(past, windows.is_filled),
        "ahead": factors(ahead, usual, np.log(years_ahead) / 2),
    }
    return Examples({name: column.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS) for name, column in columns.items()})


def _usual_cpue(history: History, origin: Ints, ahead: Places, level: Floats) -> Floats:
    """The cell's mean at the target's time of year, up to the origin. The window's `level` counts as one more year."""
    cpue, year = history.catch.cpue, history.periods_per_year
    # A year of nothing goes first, for a time of year that had not yet come round by the origin.
    by_year = np.pad(cpue, [(year, -len(cpue) % year), (0, 0)], constant_values=np.nan).reshape(-1, year, cpue.shape[1])
    season = ahead.period % year
    at = (origin - season) // year + 1, season, ahead.cell
    return (np.nancumsum(by_year, axis=0)[at] + level) / (np.isfinite(by_year).cumsum(axis=0)[at] + 1)


def network_for(examples: Examples, units: int = UNITS, bidirectional: bool = True) -> Any:
    from models.networks import builders

    modes, factors, ahead = (examples.columns[name].shape for name in ("modes", "factors", "ahead"))
    return builders.emd_bilstm(modes[1], modes[2], factors[2], ahead[1:], units, bidirectional)
