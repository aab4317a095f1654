"""The served forecast: members earn weight only by their out-of-sample record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from models.central import name_central
from models.history import History
from models.interface import CannotTrain, Forecast, Trained
from models.series import Bools, Floats, Ints

ANCHORS = ("kriging", "climatology")  # they give every figure; the first that trained starts with all the weight
BLOCKS = 6  # errors last for months, so evidence is counted in stretches of time and not in rows
FEWEST_BLOCKS = 4
CONFIDENCE = 0.975


@dataclass(frozen=True)
class Record:
    """One entry per past issue, lead and fished cell. The members' arrays are flat and aligned with the others."""

    period: Ints  # the target
    cell: Ints
    lead: Ints
    effort: Floats
    observed: Floats
    is_central: Bools
    members: Mapping[str, Forecast]


def fit_blend(record: Record, members: Sequence[str]) -> Trained:
    """Weigh `members`, the models that trained. One with no record gets no weight, unless it is the anchor."""
    anchor = _anchor(members)
    state = {"members": np.array(members)}
    settings: dict[str, float | str] = {}
    for figure, outcome in (("cpue", record.observed), ("p_central", record.is_central)):
        past = _figures({name: record.members[name] for name in members if name in record.members}, figure)
        earned = _earn_weights(past, outcome.astype(float), record.period, anchor)
        state[figure] = np.array([earned.get(name, 0.0) for name in members])
        settings |= {f"{figure}_weight.{name}": earned.get(name, 0.0) for name in members}
    return Trained(state, settings=settings)


def blend(trained: Trained, forecasts: Mapping[str, Forecast], history: History, targets: Ints) -> Forecast:
    """The weight of a member that is missing from `forecasts` goes to the anchor."""
    anchor = forecasts[_anchor(list(forecasts))]
    assert anchor.cpue is not None and anchor.cpue_p10 is not None and anchor.cpue_p90 is not None
    assert anchor.ocean_part is not None

    def mix(figure: str) -> tuple[Floats, float]:
        """The blended figure, and the anchor's share in it."""
        start = getattr(anchor, figure)
        others = _figures({name: each for name, each in forecasts.items() if each is not anchor}, figure)
        weights = dict(zip(trained.state["members"].tolist(), trained.state[figure], strict=True))
        earned = {name: weights[name] for name in others if weights.get(name)}
        share = 1 - sum(earned.values())
        return share * start + sum(weight * others[name] for name, weight in earned.items()), share

    cpue, share = mix("cpue")
    cpue = np.maximum(cpue, 0)
    p_central = np.clip(mix("p_central")[0], 0, 1)
    # The interval keeps its width on the scale of the square root, where the spread is about even.
    shift = np.sqrt(cpue) - np.sqrt(anchor.cpue)
    return Forecast(
        cpue=cpue,
        cpue_p10=np.where(anchor.cpue_p10 > 0, np.maximum(np.sqrt(anchor.cpue_p10) + shift, 0) ** 2, 0),
        cpue_p90=np.maximum(np.sqrt(anchor.cpue_p90) + shift, 0) ** 2,
        p_central=p_central,
        is_central=name_central(p_central, history, targets),
        normal=anchor.normal,
        ocean_part=share * anchor.ocean_part,
    )


def _anchor(members: Sequence[str]) -> str:
    for name in ANCHORS:
        if name in members:
            return name
    raise CannotTrain(f"the ensemble needs {' or '.join(ANCHORS)}, and neither could be trained")


def _figures(forecasts: Mapping[str, Forecast], figure: str) -> dict[str, Floats]:
    return {name: getattr(each, figure) for name, each in forecasts.items() if getattr(each, figure) is not None}


def _earn_weights(past: Mapping[str, Floats], outcome: Floats, period: Ints, anchor: str) -> dict[str, float]:
    """Admit members one by one, the most useful first, each at the least weight that its record proves."""
    weights = {anchor: 1.0}
    periods, rank = np.unique(period, return_inverse=True)
    blocks = min(BLOCKS, len(periods))
    if anchor not in past or blocks < FEWEST_BLOCKS:
        return weights
    block = rank * blocks // len(periods)
    blended = past[anchor].astype(float)
    while offers := {
        name: _offer(outcome - blended, values - blended, block) for name, values in past.items() if name not in weights
    }:
        best = max(offers, key=lambda name: offers[name])
        gain, weight = offers[best]
        if gain <= 0:
            break
        weights = {name: (1 - weight) * held for name, held in weights.items()} | {best: weight}
        blended += weight * (past[best] - blended)
    return weights


def _offer(error: Floats, step: Floats, block: Ints) -> tuple[float, float]:
    """The fall in squared error from moving along `step`, and how far: the lower confidence bound of the best move."""
    pull, size = np.bincount(block, error * step), np.bincount(block, step * step)
    others = size.sum() - size
    if not (others > 0).all():
        return 0.0, 0.0
    best = pull.sum() / size.sum()
    jackknife_error = np.sqrt((len(size) - 1) * np.var((pull.sum() - pull) / others))
    weight = float(np.clip(best - stdtrit(len(size) - 1, CONFIDENCE) * jackknife_error, 0, 1))
    return weight * (2 * best - weight) * size.sum(), weight
