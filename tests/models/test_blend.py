import numpy as np
import pytest

from models.baselines import Climatology
from models.blend import Record, blend, fit_blend
from models.interface import CannotTrain, Forecast
from tests.models.grounds import assert_sound, forecast, grounds

pytestmark = pytest.mark.filterwarnings("error")

PERIOD = np.repeat(np.arange(36), 50)


def record(observed, period=PERIOD, **members):
    ones = np.ones(len(period), int)
    return Record(period, ones, ones, ones, observed, observed > 10, members)


def weights(record, members=None, figure="cpue"):
    members = members or list(record.members)
    settings = fit_blend(record, members).settings
    return {name: settings[f"{figure}_weight.{name}"] for name in members}


def noises(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, len(PERIOD)))


def test_a_member_with_news_earns_weight_and_one_without_gets_exactly_none():
    truth, first, second, third = noises(4)
    members = {"kriging": truth + first, "helpful": truth + second, "worse": truth + 2 * first + third / 10}
    found = weights(record(truth, **{name: Forecast(cpue=cpue) for name, cpue in members.items()}))
    assert 0.35 < found["helpful"] < 0.5
    assert found["worse"] == 0
    assert sum(found.values()) == pytest.approx(1)


def test_luck_that_lasts_for_months_seldom_earns_weight():
    earned = []
    for seed in range(200):
        error, difference = np.repeat(noises(2, seed)[:, :6], 300, axis=1) + noises(2, seed + 1000) / 3
        past = record(error, kriging=Forecast(cpue=0 * error), lucky=Forecast(cpue=difference))
        earned.append(weights(past)["lucky"] > 0)
    assert np.mean(earned) < 0.06


def test_cpue_and_chance_are_weighed_apart():
    observed = 10 + noises(1)[0]
    kriging = Forecast(cpue=observed + 0.1, p_central=np.full(len(PERIOD), 0.5))
    past = record(observed, kriging=kriging, network=Forecast(p_central=1.0 * (observed > 10)))
    assert weights(past) == {"kriging": 1, "network": 0}
    assert weights(past, figure="p_central") == pytest.approx({"kriging": 0, "network": 1})


@pytest.mark.parametrize("rows", [0, 150])
def test_with_too_short_a_record_the_anchor_keeps_all_the_weight(rows):
    observed = noises(1)[0, :rows]
    past = record(observed, PERIOD[:rows], kriging=Forecast(cpue=0 * observed), oracle=Forecast(cpue=observed))
    assert weights(past) == {"kriging": 1, "oracle": 0}


def test_climatology_stands_in_for_kriging_and_nothing_stands_in_for_both():
    past = record(noises(1)[0])
    assert weights(past, ["persistence", "climatology"]) == {"persistence": 0, "climatology": 1}
    with pytest.raises(CannotTrain, match="kriging or climatology"):
        fit_blend(past, ["persistence"])


def test_the_blend_moves_the_interval_with_the_mean_and_survives_a_missing_member():
    history, targets = grounds()[0], np.arange(120, 123)
    anchor = forecast(Climatology(), history, 120)
    truth, first, second = noises(3)
    past = record(truth, climatology=Forecast(cpue=truth + first), other=Forecast(cpue=truth + second))
    trained = fit_blend(past, ["climatology", "other"])
    found = blend(trained, {"climatology": anchor, "other": Forecast(cpue=2 * anchor.cpue)}, history, targets)
    assert_sound(found, (3, 30))
    np.testing.assert_allclose(found.cpue, (1 + trained.settings["cpue_weight.other"]) * anchor.cpue)
    assert (found.cpue_p10 > anchor.cpue_p10).all() and (found.cpue_p90 > anchor.cpue_p90).all()
    alone = blend(trained, {"climatology": anchor}, history, targets)
    for name, values in vars(anchor).items():
        np.testing.assert_allclose(getattr(alone, name), values)
