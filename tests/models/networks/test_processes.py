"""What only a fresh process can show."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from models.networks.alexnet import AlexNet
from models.networks.cnn_cross import CnnCross
from models.networks.dual_modal import DualModal
from models.networks.emd_bilstm import EmdBiLstm
from tests.models.networks.fleet import fit, fleet, predict

NETWORKS = (CnnCross, DualModal, AlexNet, EmdBiLstm)
TARGETS = [12, 13]

FORECAST = """
import pickle, sys
from tests.models.networks.fleet import fit, fleet, predict
with open(sys.argv[1], "rb") as file:
    work, targets = pickle.load(file)
history = fleet(1)
forecasts = [predict(model, trained or fit(model, history), history, targets) for model, trained in work]
with open(sys.argv[2], "wb") as file:
    pickle.dump(forecasts, file)
"""
ONLY_JAX = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "pandas", "polars", "duckdb", "xarray", "PyEMD", "pydantic"]))
"""
COMPILED_AS_FOR_A_GPU = """
from models.networks import trainer
trainer.device = lambda: "gpu"
"""


def python(*arguments, backend="tensorflow"):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_CPP")}
    done = subprocess.run(
        [sys.executable, "-c", *map(str, arguments)],
        cwd=Path(__file__).parents[3],
        env=environment | {"KERAS_BACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def forecasts_elsewhere(folder, work, backend, first=""):
    (folder / "work").write_bytes(pickle.dumps((work, TARGETS)))
    python(first + FORECAST, folder / "work", folder / "forecasts", backend=backend)
    return pickle.loads((folder / "forecasts").read_bytes())


@pytest.fixture(scope="module")
def work():
    return [(network(), fit(network(), fleet(1))) for network in NETWORKS]


@pytest.fixture(scope="module")
def here(work):
    return [predict(model, trained, fleet(1), TARGETS) for model, trained in work]


def test_the_registry_loads_no_neural_network_library():
    python("import sys, models.registry; assert not {'keras', 'tensorflow', 'jax'} & set(sys.modules)")


def test_a_fresh_process_trains_the_same_when_offered_threads_and_prints_nothing(tmp_path, work, here, monkeypatch):
    monkeypatch.setenv("TF_NUM_INTRAOP_THREADS", "2")
    untrained = [(model, None) for model, _ in work]
    np.testing.assert_array_equal(forecasts_elsewhere(tmp_path, untrained, "tensorflow"), here)


@pytest.mark.slow
def test_jax_alone_predicts_the_same_from_tensorflows_weights(tmp_path, work, here):
    pytest.importorskip("jax")
    np.testing.assert_allclose(forecasts_elsewhere(tmp_path, work, "jax", ONLY_JAX), here, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "first"), [("jax", ONLY_JAX), ("tensorflow", COMPILED_AS_FOR_A_GPU)], ids=["jax", "xla"]
)
def test_other_compilers_train_much_the_same_networks(tmp_path, work, here, backend, first):
    pytest.importorskip(backend)
    elsewhere = forecasts_elsewhere(tmp_path, [(model, None) for model, _ in work], backend, first)
    for theirs, ours in zip(elsewhere, here, strict=True):
        # Each backend draws the first weights and the dropout in its own way.
        assert np.corrcoef(theirs.ravel(), ours.ravel())[0, 1] > 0.8
