import numpy as np
import pytest

from models.baselines import Climatology
from models.blend import blend, weights_at
from models.interface import CannotTrain, Forecast
from models.weights import Record, fit_weights
from tests.models.grounds import assert_sound, forecast, grounds, late

pytestmark = pytest.mark.filterwarnings("error")

PERIOD = np.repeat(np.arange(36), 50)
AGE = np.tile([1.0, 16.0], len(PERIOD) // 2)


def record(observed, **members):
    rows = slice(len(observed))
    forecasts = {name: each if isinstance(each, Forecast) else Forecast(cpue=each) for name, each in members.items()}
    return Record(PERIOD[rows], AGE[rows], observed, observed > 10, forecasts)


def weights(record, members=None, figure="cpue", age=1):
    found = weights_at(fit_weights(record, members or list(record.members)), figure, np.array([age]))
    assert sum(found.values()) == pytest.approx(1)
    return {name: weight.item() for name, weight in found.items()}


TRUTH, FIRST, SECOND, THIRD = np.random.default_rng(0).normal(size=(4, len(PERIOD))) + np.array([[10], [0], [0], [0]])


def test_equal_members_share_the_weight_and_a_poor_one_gets_next_to_none():
    found = weights(record(TRUTH, climatology=TRUTH + 2 * THIRD, kriging=TRUTH + FIRST, trees=TRUTH + SECOND))
    assert found["kriging"] == pytest.approx(0.45, abs=0.15)
    assert found["trees"] == pytest.approx(0.45, abs=0.15)
    assert found["climatology"] < 0.1


@pytest.mark.parametrize("name", ["kriging", "trees"])
@pytest.mark.parametrize("fault", [0.5 * TRUTH, 1000 * (np.arange(len(TRUTH)) == 7), FIRST])
def test_no_member_drags_the_blend_below_climatology(name, fault):
    members = {"climatology": TRUTH + FIRST, name: TRUTH + FIRST + fault}
    blended = sum(weight * members[member] for member, weight in weights(record(TRUTH, **members), age=16).items())
    assert np.mean((blended - TRUTH) ** 2) < 1.02 * np.mean(FIRST**2)


def test_the_weights_follow_the_age_of_the_catch():
    past = record(TRUTH, climatology=TRUTH + FIRST, kriging=TRUTH + SECOND * np.where(AGE == 1, 0.6, 1.5))
    young, middling, old, older = (weights(past, age=age)["kriging"] for age in (1, 5, 16, 60))
    assert young > 0.8 > middling > old
    assert older == pytest.approx(old, abs=0.01)


def test_cpue_and_chance_are_weighed_apart():
    climatology = Forecast(cpue=TRUTH + 0.1, p_central=np.full(len(PERIOD), 0.5))
    past = record(TRUTH, climatology=climatology, network=Forecast(p_central=1.0 * (TRUTH > 10)))
    assert weights(past) == pytest.approx({"climatology": 1, "network": 0})
    assert weights(past, figure="p_central")["network"] > 0.95


@pytest.mark.parametrize(("rows", "earned"), [(0, 0), (50, 1 / 2), (150, 3 / 4)])
def test_a_short_record_earns_only_so_much(rows, earned):
    observed = TRUTH[:rows]
    assert weights(record(observed, climatology=0 * observed, kriging=observed))["kriging"] == pytest.approx(earned)


def test_kriging_stands_in_for_climatology_and_nothing_stands_in_for_both():
    assert weights(record(TRUTH), ["persistence", "kriging"]) == {"persistence": 0, "kriging": 1}
    with pytest.raises(CannotTrain, match="kriging or climatology"):
        weights(record(TRUTH), ["persistence"])


def test_the_blend_takes_each_targets_weights_and_moves_the_interval_with_the_mean():
    history, targets = late(grounds()[0], 2).known_at(100), np.array([100, 113])
    usual = Climatology().predict(Climatology().fit(None, history, None), history, targets)
    past = record(TRUTH, climatology=TRUTH + FIRST, other=TRUTH + SECOND * np.where(AGE == 1, 0.6, 1.5))
    trained = fit_weights(past, ["climatology", "other"])
    found = blend(trained, {"climatology": usual, "other": Forecast(cpue=2 * usual.cpue)}, history, targets)
    assert_sound(found, (2, 30))
    ratio = 1 + np.array([[weights(past, age=age)["other"]] for age in (3, 16)])
    np.testing.assert_allclose([found.cpue, found.cpue_p90], [ratio * usual.cpue, ratio * usual.cpue_p90])
    np.testing.assert_allclose(found.normal, usual.normal)


def test_a_blend_of_one_member_is_that_member():
    history = grounds()[0]
    usual = forecast(Climatology(), history, 120)
    alone = blend(fit_weights(record(TRUTH), ["climatology"]), {"climatology": usual}, history, np.arange(120, 123))
    for name, values in vars(usual).items():
        np.testing.assert_allclose(getattr(alone, name), values)
