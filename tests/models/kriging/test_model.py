from dataclasses import replace

import numpy as np
import pytest

from models.baselines import Climatology
from models.central import central_labels
from models.folds import figures_of, stacked
from models.history import Catch
from models.interface import CannotTrain, Trained, Training
from models.kriging.model import Kriging
from models.series import Series
from tests.models.grounds import all_catch, assert_sound, fit, forecast, grounds, late, with_cpue

pytestmark = pytest.mark.filterwarnings("error")


def next_periods(model, history, issues):
    """Lead 1 at each issue, from one fit at the first."""
    trained = fit(model, history, issues[0])
    return stacked(model.predict(trained, history.known_at(issue), np.array([issue])) for issue in issues)


def error(model, history, truth, issues):
    return np.mean((next_periods(model, history, issues).cpue - truth[issues]) ** 2)


def test_fresh_catch_makes_it_better_than_climatology():
    history, truth = grounds()
    issues = np.arange(96, 120)
    assert error(Kriging(), history, truth, issues) < 0.6 * error(Climatology(), history, truth, issues)


def test_the_cells_that_are_wanted_get_what_the_whole_map_gives_them():
    history, _ = grounds()
    trained, known, targets = fit(Kriging(), history, 96), history.known_at(100), np.arange(100, 103)
    wanted = np.random.default_rng(0).random((len(targets), len(history.lat))) < 0.3
    whole, part = (Kriging().predict(trained, each, targets) for each in (known, replace(known, wanted=wanted)))
    for name, values in figures_of(replace(part, is_central=None)).items():
        assert values[wanted] == pytest.approx(getattr(whole, name)[wanted], rel=1e-3, abs=1e-4), name


@pytest.mark.parametrize("delay", [17, 35])
def test_a_fresh_ocean_makes_up_for_late_catch(delay):
    history, truth = grounds(years=14, ocean=0.6)
    history, issues = late(history, delay), np.arange(144, 168)
    assert error(Kriging(), history, truth, issues) < 0.7 * error(Kriging(), replace(history, ocean={}), truth, issues)
    anomaly = history.ocean["sst"].anomalies(issues - 1)
    assert np.corrcoef(next_periods(Kriging(), history, issues).ocean_part.ravel(), anomaly.ravel())[0, 1] > 0.85


def test_a_record_anomaly_is_not_extrapolated():
    history, _ = grounds(ocean=0.6)
    trained = fit(Kriging(), history, 96)

    def ocean_part(anomaly):
        sst = history.ocean["sst"].values.copy()
        sst[99] += anomaly
        known = replace(late(history, 4), ocean={"sst": Series(sst, 12)}).known_at(100)
        return Kriging().predict(trained, known, np.array([100])).ocean_part.mean()

    assert 0 < ocean_part(12) < 1.3 * ocean_part(4)


def test_old_luck_fades_to_the_normal_and_the_interval_widens():
    history, _ = grounds()
    found = forecast(Kriging(), replace(history, ocean={}), 96, leads=37)
    departure = np.abs(found.cpue - found.normal).mean(axis=1)
    width = (np.sqrt(found.cpue_p90) - np.sqrt(found.cpue_p10)).mean(axis=1)
    assert departure[36] < 0.6 * departure[0]
    assert width[36] > 1.15 * width[0]
    assert not found.ocean_part.any()


@pytest.mark.parametrize(("label", "delay"), [("tercile", 0), ("median", 0), ("tercile", 17)])
def test_intervals_and_chances_come_true_as_often_as_they_say(label, delay):
    history = replace(late(grounds(years=18, shape=(6, 8))[0], delay), label=label)
    issues = np.arange(144, 216)
    found, observed = next_periods(Kriging(), history, issues), history.catch.cpue[issues]
    fished = np.isfinite(observed)
    assert 0.75 < ((found.cpue_p10 <= observed) & (observed <= found.cpue_p90))[fished].mean() < 0.85
    chance, happened = found.p_central[fished], central_labels(history, issues)[fished]
    for low, high in ((0, 0.2), (0.2, 0.6), (0.6, 1)):
        chosen = (chance >= low) & (chance <= high)
        assert happened[chosen].mean() == pytest.approx(chance[chosen].mean(), abs=0.07)


def test_a_cell_never_fished_follows_its_neighbours():
    history, truth = grounds()
    cpue, cells, issues = history.catch.cpue.copy(), [2, 7, 15, 22, 24], np.arange(96, 120)
    cpue[:, cells] = np.nan
    found = next_periods(Kriging(), with_cpue(history, cpue), issues)
    assert np.corrcoef(found.cpue[:, cells].ravel(), truth[issues][:, cells].ravel())[0, 1] > 0.85
    withheld = np.where(np.isnan(cpue), history.catch.cpue, np.nan)[issues]
    assert ((found.cpue_p10 <= withheld) & (withheld <= found.cpue_p90))[np.isfinite(withheld)].mean() > 0.65


def test_one_year_of_a_thin_logbook_beats_its_climatology():
    history, truth = grounds(years=2, fished=0.3)
    issues = np.arange(12, 24)
    assert error(Kriging(), history, truth, issues) < 0.7 * error(Climatology(), history, truth, issues)


def test_eight_day_periods_in_a_season_on_small_cells():
    history, truth = grounds(years=5, per_year=46, season=(7, 8, 9, 10, 11), shape=(24, 25), degrees=0.5, fished=0.1)
    issues = np.arange(4 * 46 + 23, 4 * 46 + 42, 2)
    assert error(Kriging(), history, truth, issues) < 0.7 * error(Climatology(), history, truth, issues)


def test_a_box_round_the_globe_has_no_seam():
    history, _ = grounds(years=3, shape=(2, 36), degrees=10)
    cpue, column = history.catch.cpue.copy(), np.arange(72) % 36
    cpue[:, column < 3] *= 4
    cpue[:, column == 35] = np.nan
    found = forecast(Kriging(), with_cpue(history, cpue), 36, leads=12).cpue.mean(axis=0)
    assert found[column == 35].mean() > 1.4 * found[column == 33].mean()


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_catch_does_not_matter(unit):
    history, _ = grounds(years=4)
    scaled = replace(history, catch=Catch(history.catch.effort / unit, history.catch.cpue * unit))
    np.testing.assert_allclose(forecast(Kriging(), scaled, 48).cpue / unit, forecast(Kriging(), history, 48).cpue, 0.01)


def test_one_mistyped_catch_does_not_bend_the_map():
    history, _ = grounds()
    cpue = history.catch.cpue.copy()
    cell = np.flatnonzero(np.isfinite(cpue[95]))[0]
    cpue[95, cell] *= 1000
    clean, spoilt = (forecast(Kriging(), with_cpue(history, each), 96).cpue for each in (history.catch.cpue, cpue))
    assert np.abs(spoilt / clean - 1).max() < 0.3


@pytest.mark.parametrize("label", ["tercile", "median"])
@pytest.mark.parametrize("kind", ["one row", "one period", "one cell", "constant", "zeros", "nearly all zeros"])
def test_degenerate_catch_gives_a_sound_forecast(kind, label):
    history, _ = grounds(years=3, fished=1)
    cpue, (period, cell) = history.catch.cpue, np.indices(history.catch.cpue.shape)
    cpue = {
        "one row": np.where((period == 20) & (cell == 3), cpue, np.nan),
        "one period": np.where(period == 0, cpue, np.nan),
        "one cell": np.where(cell == 3, cpue, np.nan),
        "constant": np.full(cpue.shape, 7.0),
        "zeros": np.zeros(cpue.shape),
        "nearly all zeros": np.where((period + cell) % 40 == 0, cpue, 0),
    }[kind]
    found = forecast(Kriging(), replace(with_cpue(history, cpue), label=label), 36)
    assert_sound(found, (3, 30))
    assert found.cpue.mean() == pytest.approx(np.nanmean(cpue), rel=0.6, abs=0.01)


def test_gaps_land_and_normals_in_the_ocean_are_harmless():
    history, _ = grounds(years=4)
    sst = history.ocean["sst"].values.copy()
    sst[:30], sst[:, :4], sst[40] = np.nan, np.nan, np.nan
    ocean = {"sst": Series(sst, 12), "chl": Series(sst[32:44], 12, is_normal=True), "ssh": Series(sst * np.nan, 12)}
    assert_sound(
        forecast(Kriging(), replace(history, ocean=ocean, indices={"oni": Series(sst[:, 9], 12)}), 48), (3, 30)
    )


def test_a_stored_fit_gives_the_same_forecast_and_later_data_changes_nothing(tmp_path):
    history = late(grounds(years=5)[0], 3)
    np.savez(tmp_path / "state.npz", **fit(Kriging(), history, 40).state)
    stored = Trained(dict(np.load(tmp_path / "state.npz", allow_pickle=False)))
    cpue, sst = history.catch.cpue.copy(), history.ocean["sst"].values.copy()
    cpue[37:], sst[40:] = 99, 0
    changed = replace(history, catch=replace(history.catch, cpue=cpue), ocean={"sst": Series(sst, 12)})
    first = Kriging().predict(stored, history.known_at(40), np.arange(40, 43))
    np.testing.assert_equal(vars(first), vars(forecast(Kriging(), changed, 40)))


def test_the_training_score_is_like_the_error_that_follows():
    history, _ = grounds()
    missed = forecast(Kriging(), history, 96, leads=24).cpue - history.catch.cpue[96:]
    score = fit(Kriging(), history, 96).scores["hindcast_rmse"]
    assert score == pytest.approx(np.sqrt(np.nanmean(missed**2)), rel=0.3)


def test_it_refuses_no_catch_and_a_history_older_than_its_fit():
    history, _ = grounds(years=2)
    with pytest.raises(CannotTrain, match="no catch"):
        fit(Kriging(), late(history, 24), 24)
    with pytest.raises(ValueError, match="does not know yet"):
        Kriging().predict(fit(Kriging(), history, 24), history.known_at(12), np.array([12]))


def test_it_learns_from_its_feature_table():
    history = grounds(years=4)[0]
    samples, targets = all_catch(history), np.array([48])
    usual, doubled = (
        Kriging().predict(Kriging().fit(each, history, Training()), history, targets).cpue.mean()
        for each in (samples, replace(samples, cpue=2 * samples.cpue))
    )
    assert doubled == pytest.approx(2 * usual, rel=0.1)
