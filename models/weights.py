"""The ensemble's weights. Every member earns its own from forecasts of catch that it had not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from models.central import thresholds_of
from models.folds import part_of
from models.history import History
from models.interface import Forecast, Trained
from models.series import Bools, Floats, Ints

FIGURES = ("cpue", "p_central", "p_catch")
AGES = np.array([1, 2, 4, 8, 16, 32])  # months from the newest catch to the target; each has its own weights
TEMPERATURE = 0.8  # over the root of the record's periods: the share of extra error that divides a weight by e
# At equal error a baseline weighs less than a model, since the models already build on the normal and the last catch.
PRIOR_WEIGHTS = {"climatology": 0.3, "persistence": 0.3}


@dataclass(frozen=True)
class Record:
    """One entry per past issue, lead and fished cell. The members' arrays are flat and aligned with the others."""

    period: Ints  # the target
    age: Floats  # in months
    observed: Floats
    is_central: Bools
    members: Mapping[str, Forecast]


def record_of(known: History, period: Ints, cell: Ints, age: Floats, members: Mapping[str, Forecast]) -> Record:
    """Those of the members' flat forecasts whose outcomes are in the `known` catch."""
    catch, keep = known.catch, period < known.catch.end
    period, cell = period[keep], cell[keep]
    is_central = catch.cpue[period, cell] > thresholds_of(known, period)
    members = {name: part_of(forecast, keep) for name, forecast in members.items()}
    return Record(period, age[keep], catch.capped[period, cell], is_central, members)


def fit_weights(record: Record, members: Sequence[str]) -> Trained:
    """Each figure's weights as [age, member], for the models that trained. What they leave of 1 is climatology's."""
    state, prior = {"members": np.array(members)}, np.array([PRIOR_WEIGHTS.get(name, 1) for name in members])
    # A period with no catch tells little of who forecasts it best.
    periods = len(np.unique(record.period[record.observed > 0]))
    for figure, outcome in zip(FIGURES, (record.observed, record.is_central, record.observed > 0), strict=True):
        past = [getattr(record.members.get(name), figure, None) for name in members]
        known = [index for index, values in enumerate(past) if values is not None]
        state[figure] = np.zeros((len(AGES), len(members)))
        if known and periods:
            errors = np.array([values - outcome.astype(float) for values in past if values is not None])
            state[figure][:, known] = _earned(errors**2, prior[known], record, periods) * periods / (periods + 1)
    return Trained(state)


def _earned(squares: Floats, prior: Floats, record: Record, periods: int) -> Floats:
    """[age, member] exponential weights by each member's mean squared error near that age."""
    distance = np.log(record.age / AGES[:, None]) ** 2
    nearness = np.exp(distance.min(axis=1, keepdims=True) - distance)
    period = np.unique(record.period, return_inverse=True)[1]
    least = np.min([np.bincount(period, each) for each in squares], axis=0) / np.bincount(period)
    # A wild period counts for less. A calm one counts for no more than a usual one, or empty months would favour
    # whoever forecasts nothing.
    error = (nearness / np.sqrt(np.maximum(least, least.mean()) + 1e-6 * squares.mean() + 1e-300)[period]) @ squares.T
    best = np.maximum(error.min(axis=1), 1e-6 * error.max(axis=1))[:, None] + 1e-300
    return softmax(np.log(prior) - error / best * np.sqrt(periods) / TEMPERATURE, axis=1)
