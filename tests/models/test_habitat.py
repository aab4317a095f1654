from dataclasses import replace

import numpy as np
import pytest

from models.baselines import Climatology
from models.bounds import local_range
from models.covariates import CatchSums
from models.habitat import training_columns
from models.trees import Trees
from tests.models.grounds import forecast, grounds, late, open_sea, with_cpue

pytestmark = pytest.mark.filterwarnings("error")


def test_a_training_row_is_described_only_by_catch_older_than_its_age():
    history, _ = grounds(years=6)
    period, cell = np.nonzero(np.isfinite(history.catch.cpue))
    # Swapping two months leaves the overall mean as it was, so only what reads them can move.
    swapped = history.catch.cpue.copy()
    swapped[50] = swapped[50, ::-1]
    before, after = (training_columns(with_cpue(history, each), period, cell) for each in (history.catch.cpue, swapped))
    has_moved = np.any([~np.isclose(before[name], after[name]) for name in before], axis=0)
    knows = period - before["catch_age"] >= 50
    assert before["catch_age"].min() == 1
    assert has_moved[knows].all() and not has_moved[~knows].any()


def test_a_run_of_catch_equals_a_plain_calculation():
    history, _ = grounds(years=3, fished=1)
    cpue = history.catch.cpue
    found = CatchSums(even := with_cpue(history, cpue)).up_to(29)
    weights = np.exp((np.arange(30) - 29) / 12) / (1.5 + even.catch.count_noise)
    expected = found.normals["season_cpue"][np.arange(30) % 12, 4]
    run = (weights @ cpue[:30, 4] + cpue.mean()) / (weights @ expected + cpue.mean())
    assert found.at(7, np.array([4]))["yearly_cell_run"] == pytest.approx(run)


def test_the_trees_beat_climatology_and_credit_the_ocean():
    history, truth = grounds(years=12, ocean=0.8)
    history = late(history, 17)
    found, usual = (forecast(model, history, 132, 2) for model in (Trees(), Climatology()))
    assert np.mean((found.cpue - truth[132:134]) ** 2) < 0.8 * np.mean((usual.cpue - truth[132:134]) ** 2)
    assert np.corrcoef(found.ocean_part[0], history.ocean["sst"].anomalies(np.array([131]))[0])[0, 1] > 0.7


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_trees_do_not_mind_the_unit(unit):
    history, _ = grounds(years=3)
    plain, scaled = (forecast(Trees(), with_cpue(history, each * history.catch.cpue), 36).cpue for each in (1, unit))
    assert np.abs(scaled / unit / plain - 1).mean() < 0.05


def test_the_local_range_reaches_two_cells_by_sea_and_no_further():
    history, _ = grounds(years=2, shape=(1, 12), fished=1)
    cpue = np.tile(np.arange(10.0, 22), (24, 1))
    cpue[:, 11] = np.nan
    links = open_sea(1, 12)
    low, high = local_range(replace(with_cpue(history, cpue), links=links[:, links[0] != 7]))
    assert low.tolist() == [10, 10, 10, 11, 12, 13, 14, 15, 18, 18, 18, 10]
    assert high.tolist() == [15, 15, 15, 15, 16, 17, 17, 17, 20, 20, 20, 20]
