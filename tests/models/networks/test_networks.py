from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from models.history import Catch, Field
from models.interface import CannotTrain
from models.networks import backend, builders
from models.networks.alexnet import AlexNet
from models.networks.cnn_cross import CnnCross
from models.networks.dual_modal import DualModal
from models.networks.emd_bilstm import EmdBiLstm
from models.networks.recipe import Examples
from models.series import Series
from tests.models.networks.fleet import CELLS, COLUMNS, fit, fleet, predict

WITHOUT_ALEXNET = [CnnCross, DualModal, EmdBiLstm]
every_network = pytest.mark.parametrize("network", [*WITHOUT_ALEXNET, AlexNet])
ISSUE = 84


@cache
def trained(network):
    return fit(network(), fleet().known_at(ISSUE))


@every_network
def test_it_ranks_the_cells_of_a_year_it_never_saw(network):
    history, year = fleet(), range(ISSUE, ISSUE + 12)
    forecast = np.vstack([predict(network(), trained(network), history.known_at(issue), [issue]) for issue in year])
    observed = np.log(history.catch.cpue[year])
    fished = np.isfinite(observed)
    assert np.isfinite(forecast).all()
    assert np.corrcoef(forecast[fished], observed[fished])[0, 1] > 0.5


@pytest.mark.parametrize("network", WITHOUT_ALEXNET)
def test_a_fresh_warm_anomaly_raises_the_forecast_and_fades(network):
    history = fleet().known_at(ISSUE + 6)
    history = replace(history, catch=history.catch.before(ISSUE))

    def warmed(series):
        return {"sst": replace(series, values=np.concatenate([series.values[:-1], series.values[-1:] + 1]))}

    pixels = replace(history.pixels, variables=warmed(history.pixels.variables["sst"]))
    warm = replace(history, ocean=warmed(history.ocean["sst"]), pixels=pixels)
    before, after = (predict(network(), trained(network), each, [ISSUE + 6, ISSUE + 19]) for each in (history, warm))
    soon, late = (after - before).mean(axis=1)
    assert soon > 2 * abs(late)


@every_network
def test_a_seed_fixes_the_weights_whatever_else_the_process_trains(network):
    history = fleet(2)
    alone = fit(network(), history, seed=1).state["weights"]
    with ThreadPoolExecutor(2) as pool:
        same, other = pool.map(lambda seed: fit(network(), history, seed=seed).state["weights"], (1, 2))
    np.testing.assert_array_equal(same, alone)
    assert not np.array_equal(other, alone)


@every_network
def test_one_season_of_eight_day_logbooks_forecasts_three_years_on(network):
    history = fleet(4, per_year=46, season=(7, 8, 9, 10, 11), stages=((7, 8), (9,), (10, 11)))
    history = replace(history, catch=history.catch.before(33))  # the last stage has not been fished yet
    forecast = predict(network(), fit(network(), history), history, range(3 * 46 + 23, 3 * 46 + 42))
    assert forecast.shape == (19, CELLS)
    assert np.isfinite(forecast).all()
    assert forecast.min() >= 0
    assert (forecast.std(axis=1) > 0).all()


@pytest.mark.parametrize("network", WITHOUT_ALEXNET)
def test_with_no_ocean_it_learns_from_place_and_season(network):
    history = fleet(3, variables=())
    forecast = predict(network(), fit(network(), history), history, range(36, 48))
    assert forecast[:, -COLUMNS:].mean() > 1.5 * forecast[:, 1:COLUMNS].mean()


def test_alexnet_needs_an_ocean():
    with pytest.raises(CannotTrain, match="ocean source"):
        fit(AlexNet(), fleet(1, variables=()))


@every_network
def test_one_fished_cell_in_one_period_is_too_little(network):
    history = fleet(1)
    cpue = np.where(np.arange(CELLS) == 7, 1.0, np.nan)[None]
    with pytest.raises(CannotTrain, match=r"central|twice"):
        fit(network(), replace(history, catch=Catch(cpue, cpue)))


@every_network
@pytest.mark.skipif(backend.device() == "gpu", reason="there is a GPU")
def test_a_required_gpu_that_is_missing_is_an_error(network):
    assert trained(network).device == "cpu"
    with pytest.raises(CannotTrain, match="GPU"):
        fit(network(), fleet(1), require_gpu=True)


def test_cnn_cross_gives_a_column_never_fished_its_neighbours_embedding():
    history = fleet(3, variables=())
    history.catch.cpue[:, COLUMNS - 1 :: COLUMNS] = np.nan
    forecast = predict(CnnCross(), fit(CnnCross(), history), history, [36]).reshape(-1, COLUMNS)
    np.testing.assert_allclose(forecast[:, -1], forecast[:, -2], rtol=1e-5)


def test_dual_modal_takes_finer_patches():
    history = fleet(1)
    finer = Series(history.pixels.variables["sst"].values.repeat(2, axis=1).repeat(2, axis=2), 12)
    history = replace(
        history, pixels=Field({"sst": finer}, 0.5, 2 * history.pixels.rows + 0.5, 2 * history.pixels.columns + 0.5)
    )
    fitted = fit(DualModal(), history)
    assert DualModal().network(fitted.state, history).input["patch"].shape[1:] == (10, 10, 1)
    assert np.isfinite(predict(DualModal(), fitted, history, [12])).all()


def test_alexnet_keeps_a_network_per_stage_and_each_sees_only_its_months():
    history = fleet(2, season=(7, 8, 9), stages=((7, 8), (9,)))
    first = fit(AlexNet(), history)
    history.catch.cpue[8::12] **= -1
    second = fit(AlexNet(), history)
    before, after = (predict(AlexNet(), each, history, [30, 32]) for each in (first, second))
    np.testing.assert_array_equal(before[0], after[0])
    assert not np.allclose(before[1], after[1])
    assert first.settings["stages"] == 2


def test_augmentation_adds_four_copies_turned_and_shifted_within_the_papers_limits():
    examples = Examples({"cut": np.tile([3.0, 10, 20, 0], (200, 1)), "target": np.arange(200)})
    copies = AlexNet().augmented(examples, fleet(1), seed=0)
    moved = copies.columns["cut"] - [3, 10, 20, 0]
    assert copies.columns["target"].tolist() == list(range(200)) * 5
    assert not moved[:200].any()
    np.testing.assert_allclose(abs(moved).max(axis=0), [0, 0.1, 0.1, np.radians(10)], rtol=0.02)


def test_each_mode_is_forecast_from_its_own_past_alone():
    network, random = builders.emd_bilstm(3, 2, 1, (1, 1), 8), np.random.default_rng(0)
    before = {name: random.normal(size=(5, *tensor.shape[1:])) for name, tensor in network.input.items()}
    after = before | {"modes": before["modes"] + [0, 1]}
    change = abs(np.asarray(network(after)) - np.asarray(network(before))).max(axis=(0, 1))
    assert change[0] == 0 < change[1]


def test_alexnet_at_full_width_has_the_usual_layers():
    layers = builders.alexnet.__wrapped__(65, 1.0).layers
    kernels = [tuple(layer.kernel.shape) for layer in layers if hasattr(layer, "kernel")]
    assert kernels[:5] == [(11, 11, 4, 96), (5, 5, 96, 256), (3, 3, 256, 384), (3, 3, 384, 384), (3, 3, 384, 256)]
    assert kernels[5:] == [(2304, 4096), (4096, 4096), (4096, 2)]


@pytest.mark.parametrize("network", [CnnCross, AlexNet])
def test_a_holdout_skips_the_unfished_cells_and_forecasts_the_rest_as_usual(network):
    history, targets = fleet().known_at(ISSUE), np.arange(ISSUE, ISSUE + 3)
    wanted = fleet().catch.fished(targets)
    usual, some = (
        network().predict(trained(network), replace(history, wanted=each), targets) for each in (None, wanted)
    )
    np.testing.assert_allclose(some.p_central, usual.p_central * wanted, atol=1e-6)
    assert not wanted.all()
