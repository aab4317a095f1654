from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.baselines import Climatology, Persistence
from models.central import central_labels
from models.interface import CannotTrain
from tests.models.grounds import assert_sound, forecast, grounds, late, with_cpue

pytestmark = pytest.mark.filterwarnings("error")


def test_climatology_is_the_shrunk_mean_of_the_last_ten_years_of_catch():
    history, _ = grounds(years=14)
    decade = history.catch.cpue[24:144]
    cell = [value for value in decade[:, 4] if not np.isnan(value)]
    january = [value for value in decade[::12, 4] if not np.isnan(value)]
    expected = (sum(january) + (sum(cell) + np.nanmean(decade)) / (len(cell) + 1)) / (len(january) + 1)
    assert forecast(Climatology(), late(history, 12), 156).cpue[0, 4] == pytest.approx(expected)


@pytest.mark.parametrize("keys", [{"years": 1, "fished": 0.1}, {"years": 2, "per_year": 46, "season": (7, 8)}])
def test_climatology_covers_every_cell_and_period_of_a_short_logbook(keys):
    history, truth = grounds(**keys)
    assert_sound(forecast(Climatology(), history, len(truth), leads=46), (46, 30))


def test_climatology_names_a_third_of_the_cells():
    assert forecast(Climatology(), grounds(shape=(10, 12))[0], 120).is_central.mean() == pytest.approx(1 / 3, abs=0.05)


def test_persistence_repeats_the_last_catch_and_falls_back_on_climatology():
    history, _ = grounds(years=2, fished=1)
    cpue = history.catch.cpue.copy()
    cpue[10:, 1], cpue[:, 2] = np.nan, np.nan
    history = with_cpue(history, cpue)
    found = forecast(Persistence(), history, 24).cpue
    assert (found[:, :2] == [cpue[23, 0], cpue[9, 1]]).all()
    assert (found[:, 2] == forecast(Climatology(), history, 24).cpue[:, 2]).all()


@pytest.mark.parametrize("model", [Climatology(), Persistence()])
def test_no_catch_is_refused(model):
    with pytest.raises(CannotTrain, match="no catch"):
        forecast(model, late(grounds(years=1)[0], 12), 12)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 6), min_size=1, max_size=25))
def test_central_grounds_are_above_the_tercile_or_the_median_even_with_ties(values):
    cpue = np.full((2, 30), np.nan)
    cpue[0, : len(values)] = values
    history = with_cpue(grounds(years=1)[0], cpue)
    for label, share in (("tercile", 2 / 3), ("median", 1 / 2)):
        record = central_labels(replace(history, label=label), np.arange(2))
        assert (record[0, : len(values)] == (np.array(values) > np.quantile(values, share) + 1e-9)).all()
        assert (np.isnan(record) == np.isnan(cpue)).all()
