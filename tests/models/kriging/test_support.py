from dataclasses import replace

import numpy as np
import pytest

from models.history import Catch
from models.kriging.model import Kriging
from models.kriging.rows import catch_ratio
from tests.models.grounds import assert_sound, fit, forecast, grounds, with_cpue

pytestmark = pytest.mark.filterwarnings("error")


def fleets(edge=1000.0):
    """A fleet that has fished a tenth of the cells for two years, in other units than its late support."""
    history, truth = grounds()
    kept = np.random.default_rng(1).random(truth.shape) < 0.1
    kept[:72] = False
    own = with_cpue(history, np.where(kept, edge * history.catch.cpue, np.nan))
    return replace(own, support={"public": replace(history.catch, hidden=17)}), edge * truth


def test_support_in_another_unit_improves_a_thin_logbook():
    history, truth = fleets()
    both, alone = (forecast(Kriging(), each, 96, 12).cpue for each in (history, replace(history, support={})))
    assert np.mean((both - truth[96:108]) ** 2) < 0.7 * np.mean((alone - truth[96:108]) ** 2)
    assert fit(Kriging(), history, 96).settings["catch_ratio.public"] == pytest.approx(1000, rel=0.15)


def test_support_published_after_the_fit_is_read_though_older_than_own_catch():
    history, _ = fleets()
    trained, public = fit(Kriging(), history, 96), history.support["public"]
    better = public.cpue.copy()
    better[79:] *= 2
    usual, raised = (
        Kriging().predict(trained, replace(history, support={"public": each}).known_at(108), np.array([108])).cpue
        for each in (public, replace(public, cpue=better))
    )
    assert np.abs(raised / usual - 1).mean() > 0.03


def test_coarse_squares_tell_of_the_fine_cells_inside_them():
    history, truth = grounds(shape=(10, 15), degrees=1.0, fished=1)
    square_of = np.arange(150) // 75 * 3 + np.arange(150) % 15 // 5
    means = history.catch.cpue @ np.eye(6)[square_of] / 25
    public = Catch(np.full(means.shape, 500.0), means, square_of=square_of)
    kept = (np.random.default_rng(1).random(truth.shape) < 0.03) & (np.arange(120) >= 84)[:, None]
    own = with_cpue(history, np.where(kept, history.catch.cpue, np.nan))
    both, alone = (forecast(Kriging(), each, 96, 12) for each in (replace(own, support={"public": public}), own))
    assert_sound(both, (12, 150))
    assert np.mean((both.cpue - truth[96:108]) ** 2) < 0.95 * np.mean((alone.cpue - truth[96:108]) ** 2)
    assert both.cpue[0, square_of == 0].std() > 0.05 * both.cpue[0, square_of == 0].mean()


@pytest.mark.parametrize("cpue", [np.nan, 0.0])
def test_support_that_caught_nothing_is_left_out(cpue):
    history, _ = grounds(years=3)
    empty = Catch(history.catch.effort, np.full_like(history.catch.cpue, cpue))
    found = forecast(Kriging(), replace(history, support={"public": empty}), 36)
    np.testing.assert_equal(found.cpue, forecast(Kriging(), history, 36).cpue)


def test_support_that_ended_long_ago_still_serves():
    history, _ = fleets()
    assert_sound(
        forecast(Kriging(), replace(history, support={"old": history.support["public"].before(20)}), 120), (3, 30)
    )


def test_the_ratio_compares_like_with_like():
    rates = np.tile([1.0, 10.0], (80, 1))
    period, cell = np.indices(rates.shape)

    def ratio(own_rows, other_rows, season=1):
        own, other = np.where(own_rows, 3 * rates * season, np.nan), np.where(other_rows, rates * season, np.nan)
        return catch_ratio(Catch(own, own), Catch(other, other))

    assert ratio((cell == 1) & (period % 2 == 1), True, season=1 + period % 2) == pytest.approx(3)
    assert ratio((cell == 1) & (period > 60), period < 40) == pytest.approx(3)
    assert ratio(cell == 1, cell == 0) == pytest.approx(30)


def test_one_mistyped_catch_does_not_bend_the_ratio():
    other = np.ones((40, 2))
    own = 3 * other
    own[5, 0] *= 1000
    assert catch_ratio(Catch(other, own), Catch(other, other)) == pytest.approx(3, rel=0.05)


@pytest.mark.realdata
@pytest.mark.slow
def test_both_beat_either_alone_on_real_catch(real_data):
    from benchmarks.support import FISHERIES, compare

    found = compare(FISHERIES["albacore"], real_data)
    assert found["both"] < min(found["own"], found["public"])
