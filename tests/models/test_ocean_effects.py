from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from models.baselines import Climatology
from models.kriging.model import Kriging
from models.ocean_effects import Scenarios
from models.regressor import Regressor
from models.series import Series
from models.trees import Trees
from tests.models.grounds import fit, grounds, late, with_cpue

pytestmark = pytest.mark.filterwarnings("error")

TARGETS = np.arange(120, 123)
MODELS = [Kriging(), Trees(), Regressor(HistGradientBoostingRegressor(max_iter=30))]


@pytest.mark.parametrize("model", MODELS)
def test_the_variable_that_drives_the_catch_has_most_of_the_ocean_part(model):
    history = late(grounds(ocean=0.6)[0], 12)
    unrelated = grounds(seed=1)[0].ocean["sst"]
    history = replace(history, ocean={**history.ocean, "noise": unrelated}).known_at(120)
    trained = fit(model, history, 120)
    parts = Scenarios(history, TARGETS).effects_in(model, trained).parts
    assert np.abs(parts["sst"]).mean() > 3 * np.abs(parts["noise"]).mean()
    whole = model.predict(trained, history, TARGETS).ocean_part
    assert np.corrcoef(sum(parts.values()).ravel(), whole.ravel())[0, 1] > 0.95


def test_a_curve_shows_the_depth_that_a_species_prefers():
    history, random = grounds(shape=(12, 12), fished=0.03)[0], np.random.default_rng(0)
    depth = random.uniform(0, 1000, 144)
    cpue = 0 * history.catch.cpue + random.poisson(2 + 20 * np.exp(-(((depth - 500) / 200) ** 2)), (120, 144))
    history = replace(with_cpue(history, cpue), ocean={"depth": Series(np.tile(depth, (12, 1)), 12, is_normal=True)})
    for model in MODELS:
        effects = Scenarios(history, TARGETS).effects_in(model, fit(model, history, 120))
        value, cpue = effects.curves["depth"]
        assert 350 < value[cpue.argmax()] < 650
        assert cpue.max() > 1.3 * max(cpue[0], cpue[-1])
        assert not effects.parts


def test_there_are_none_without_an_ocean_or_a_model_of_it():
    history = grounds()[0]
    assert Scenarios(history, TARGETS).effects_in(Climatology(), fit(Climatology(), history, 120)) is None
    dry = replace(history, ocean={})
    assert Scenarios(dry, TARGETS).effects_in(Trees(), fit(Trees(), dry, 120)) is None
