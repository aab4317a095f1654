"""The served forecast: its members' figures, mixed by the weights for the age of the catch at each target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from models.central import name_central
from models.history import History
from models.interface import CannotTrain, Forecast, Trained
from models.series import Floats, Ints
from models.weights import AGES, FIGURES

COMPLETE = ("climatology", "kriging")  # they give every figure


def weights_at(trained: Trained, figure: str, ages: Floats) -> dict[str, Floats]:
    """Each member's weights, which sum to 1. Climatology has whatever was not earned, or failing it kriging."""
    members = trained.state["members"].tolist()
    columns = [np.interp(np.log(ages), np.log(AGES), column) for column in trained.state[figure].T]
    columns[members.index(_first_of(COMPLETE, members))] += np.maximum(1 - np.sum(columns, axis=0), 0)
    return dict(zip(members, columns, strict=True))


def blend(trained: Trained, forecasts: Mapping[str, Forecast], history: History, targets: Ints) -> Forecast:
    blended = mixed(trained, forecasts, history.catch_ages(targets)[:, None])
    assert blended.p_central is not None
    return replace(blended, is_central=name_central(blended.p_central, history, targets))


def mixed(trained: Trained, forecasts: Mapping[str, Forecast], ages: Floats) -> Forecast:
    """`ages` broadcast against the figures."""
    model = forecasts[_first_of(COMPLETE[::-1], list(forecasts))]
    assert model.cpue is not None and model.cpue_p10 is not None and model.cpue_p90 is not None

    def mix(figure: str, weighed_as: str) -> Floats:
        """A member that does not split its CPUE into parts counts with the model's."""
        total = np.zeros_like(model.cpue)
        for name, weight in weights_at(trained, weighed_as, ages).items():
            own = getattr(forecasts[name], figure)
            total += weight * (getattr(model, figure) if own is None else own)
        return total

    cpue, p_central, p_catch = (mix(figure, figure) for figure in FIGURES)
    ratio = cpue / np.where(model.cpue > 0, model.cpue, np.inf)
    normal, ocean_part = (None if model.normal is None else mix(part, "cpue") for part in ("normal", "ocean_part"))
    low, high = ratio * model.cpue_p10, ratio * model.cpue_p90
    return Forecast(cpue, low, high, p_central.clip(0, 1), None, normal, ocean_part, p_catch.clip(0, 1))


def _first_of(wanted: Sequence[str], members: Sequence[str]) -> str:
    for name in wanted:
        if name in members:
            return name
    raise CannotTrain("the ensemble needs kriging or climatology, and neither could be trained")
