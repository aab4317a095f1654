"""The models that always run, and their blend, on made-up species that are rare, absent, mistyped or barely logged."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

from models.blend import blend
from models.bounds import local_range
from models.folds import catch_ages, issues_and_targets, part_of, stacked
from models.habitat import forecast_columns
from models.history import Catch
from models.holdouts import holdouts_before
from models.registry import ALWAYS_RUN, MODELS
from models.series import Series
from models.weights import fit_weights, record_of
from tests.models.grounds import assert_sound, fit, forecast, grounds, open_sea, with_cpue

pytestmark = pytest.mark.filterwarnings("error")


def served(history, issue, leads=12):
    members = {name: forecast(MODELS[name], history, issue, leads) for name in ALWAYS_RUN}
    known, none = history.known_at(issue), np.zeros(0, int)
    record = record_of(known, none, none, none, {})
    for holdout in sorted(holdouts_before(issue, 3, history), key=lambda each: len(each.fold))[-1:]:
        played, targets, past = holdout.history, issues_and_targets(holdout.fold)[1], {}
        row, cell = np.nonzero(holdout.history.catch.fished(targets))
        for name in ALWAYS_RUN:
            trained = fit(model := MODELS[name], played, holdout.fit_issue)
            made = stacked(model.predict(trained, played.known_at(at), to) for at, to in holdout.fold.items())
            past[name] = part_of(made, (row, cell))
        record = record_of(known, targets[row], cell, catch_ages(played, holdout.fold)[row], past)
    weights = fit_weights(record, ALWAYS_RUN)
    return members | {"ensemble": blend(weights, members, history.known_at(issue), np.arange(issue, issue + leads))}


def rare(zeros, years=9, seed=0):
    """Counts that come in schools, mostly from a few cells. Also the expected CPUE, and the chance of any catch."""
    history, usual = grounds(years=years, shape=(7, 8), seed=seed)
    random, effort = np.random.default_rng(seed), history.catch.effort
    density = (usual / usual.mean()) ** 3
    size = brentq(lambda size: np.nanmean(np.exp(-size * density * effort)) - zeros, 0, 10)
    schools = random.poisson(size * density * np.nan_to_num(effort))
    fish = schools + random.poisson(2 * schools)
    return replace(history, catch=Catch(effort, fish / effort)), 3 * size * density, 1 - np.exp(-size * density * 22)


@pytest.mark.parametrize("zeros", [0.8, 0.95, 0.99])
def test_a_rare_species_gets_a_calm_and_fair_forecast(zeros):
    history, truth, chance = rare(zeros)
    found, truth, chance, caught = served(history, 96), truth[96:], chance[96:], history.catch.cpue[96:]
    errors = {name: np.mean((each.cpue - truth) ** 2) for name, each in found.items()}
    for name in ("kriging", "ensemble"):
        each = found[name]
        assert_sound(each, truth.shape)
        assert errors[name] < errors["climatology"]
        assert each.cpue.max() < 2 * truth.max()
        assert 0.6 < each.cpue.mean() / truth.mean() < 1.6
        assert each.p_catch.mean() == pytest.approx(chance.mean(), rel=0.4)
        assert np.corrcoef(each.p_catch.ravel(), chance.ravel())[0, 1] > 1.2 - zeros
        assert (caught > each.cpue_p90)[np.isfinite(caught)].mean() < 0.15
    highest = local_range(history.known_at(96))[1]
    assert all((each.cpue <= 1.5 * highest).all() for each in found.values())


def test_a_species_never_caught_is_forecast_as_none():
    history, _ = grounds(years=4)
    found = served(with_cpue(history, 0 * history.catch.cpue), 48)
    assert_sound(found["ensemble"], (12, 30))
    assert not any(each.cpue.any() or each.is_central.any() for each in found.values())
    assert found["ensemble"].p_catch.max() == 0
    assert found["kriging"].p_catch.max() < 0.01


def test_a_species_caught_once_is_not_promised_anywhere():
    history, _ = grounds(years=6, fished=1)
    cpue = 0 * history.catch.cpue
    cpue[70, 8] = 50
    found = served(with_cpue(history, cpue), 72)
    assert_sound(found["ensemble"], (12, 30))
    assert max(found[name].cpue.max() for name in ("kriging", "trees")) < 25
    assert found["kriging"].cpue.mean() < 10 * cpue.mean()


@pytest.mark.parametrize("period", [50, 71])
def test_one_huge_catch_moves_only_its_own_cell_and_not_far(period):
    history, _ = grounds(years=6)
    cpue = history.catch.cpue.copy()
    cell = np.flatnonzero(np.isfinite(cpue[period]))[3]
    cpue[period, cell] *= 1e6
    clean, spoilt = (served(with_cpue(history, each), 72)["ensemble"].cpue for each in (history.catch.cpue, cpue))
    assert np.abs(spoilt / clean - 1).mean() < 0.1
    assert spoilt.max() < 1.5 * clean.max()


def test_a_hot_spot_that_gives_again_and_again_is_not_taken_for_a_slip():
    history, _, _ = rare(0.8)
    cpue, effort = history.catch.cpue.copy(), history.catch.effort.copy()
    cpue[90:96, 20], effort[90:96, 20] = 50 * np.nanmax(cpue), 20
    found = forecast(MODELS["kriging"], replace(history, catch=Catch(effort, cpue)), 96)
    assert found.cpue[0, 20] > 0.3 * cpue[95, 20]


@pytest.mark.parametrize("zeros", [0.01, 0.8])
def test_one_year_of_data_does_no_worse_than_its_climatology(zeros):
    history, truth, _ = rare(zeros, years=2)
    found = served(history, 12, 6)
    assert_sound(found["ensemble"], (6, 56))
    ours, usual = (np.mean((found[name].cpue - truth[12:18]) ** 2) for name in ("ensemble", "climatology"))
    assert ours < 1.02 * usual


def test_a_single_month_gives_climatology():
    found = served(grounds(years=1)[0], 1, 3)
    np.testing.assert_allclose(found["ensemble"].cpue, found["climatology"].cpue)


@pytest.mark.parametrize("name", ["kriging", "trees", "ensemble"])
def test_a_static_field_such_as_depth_tells_of_cells_never_fished(name, by_depth):
    with_depth, without = by_depth[name]
    assert with_depth < 0.5 * without


@pytest.fixture(scope="module")
def by_depth():
    """Each model's squared error in unfished cells, with and without the depth that the catch follows."""
    history, _ = grounds(years=3, shape=(10, 12), fished=0.4)
    random = np.random.default_rng(0)
    depth = random.uniform(50, 1000, 120)
    truth = 1 + 9 * np.exp(-(((depth - 300) / 200) ** 2))
    cpue = truth * random.gamma(8, 1 / 8, (36, 120)) + 0 * history.catch.cpue
    cpue[:, ::5] = np.nan
    oceans = {"depth": Series(np.tile(depth, (12, 1)), 12, is_normal=True)}, {}
    both = [served(replace(with_cpue(history, cpue), ocean=ocean), 36, 3) for ocean in oceans]
    return {name: [np.mean((each[name].cpue - truth)[:, ::5] ** 2) for each in both] for name in both[0]}


def kriged(history, later):
    return MODELS["kriging"].predict(fit(MODELS["kriging"], history, 66), later, np.array([72])).cpue[0]


def run_seen_by_trees(history, later):
    return forecast_columns(later, np.array([72]))[0]["latest_area_run"]


@pytest.mark.parametrize("figure", [kriged, run_seen_by_trees])
def test_a_good_run_on_one_side_of_a_continent_does_not_reach_the_other(figure):
    history, _ = grounds(years=6, shape=(5, 8))
    is_east, links = np.arange(40) % 8 >= 4, open_sea(5, 8)
    boom = history.catch.cpue.copy()
    boom[66:, is_east] *= 2
    boom[66:, ~is_east] = np.nan
    plain = np.where(np.isnan(boom), np.nan, history.catch.cpue)

    def rise_on_the_west_coast(links):
        known = [replace(with_cpue(history, cpue), links=links) for cpue in (boom, plain)]
        after, before = (figure(known[0], each)[3::8].mean() for each in known)
        return after / before - 1

    assert rise_on_the_west_coast(links) > 0.02
    assert abs(rise_on_the_west_coast(links[:, is_east[links[0]] == is_east[links[1]]])) < 0.01


@pytest.mark.parametrize("label", ["tercile", "median"])
def test_no_model_names_a_cell_central_out_of_its_season(label):
    history, _ = grounds(years=4, fished=1)
    cpue = history.catch.cpue.copy()
    cpue[:, 28] = np.where(np.arange(48) % 12 == 0, 40, np.nan)
    cpue[:, 29] = np.nan
    for each in served(replace(with_cpue(history, cpue), label=label), 48).values():
        assert np.flatnonzero(each.is_central[:, 28]).tolist() == [0, 1, 11]
        assert not each.is_central[:, 29].any()
