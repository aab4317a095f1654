"""A real Dask scheduler and two workers on loopback, one of which declares a GPU."""

import signal
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import dask
import numpy as np
import pytest
from distributed import Client

from flows.runtime.failures import RunFailed
from flows.runtime.remote import carry_out_alone
from flows.runtime.server import free_port
from models.interface import CannotTrain
from tests.flows.processes import program, started, without_server
from tests.flows.site import Site
from warehouse.home import Home

FIGURES = (
    "SELECT model, issued, lead, lat, lon, [cpue, cpue_p10, cpue_p90, p_central] FROM {} "
    "ORDER BY model, issued, lead, lat, lon"
)


@pytest.fixture
def cluster(prefect_environment, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:

        def start(name, *arguments):
            (folder := tmp_path / name).mkdir()
            command = [program("dask"), *arguments, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            environment = without_server(prefect_environment)
            return stack.enter_context(started(command, folder / "log", env=environment, cwd=folder))

        def worker(name, *arguments):
            process = start(name, "worker", address, "--host", "127.0.0.1", "--name", name, "--no-nanny", *arguments)
            process.until_it_says("Registered to")
            return process

        start("scheduler", "scheduler", "--host", address).until_it_says("Scheduler at")
        client = stack.enter_context(Client(address, set_as_default=False, timeout=300))
        yield SimpleNamespace(address=address, client=client, worker=worker)


def on(address, site):
    config = site.config.with_name("cluster.toml")
    config.write_text(f'{site.config.read_text()}\n[compute]\ndask_scheduler = "{address}"\n')
    return Site(config, Home(site.home.folder.with_name("cluster-home")))


def libraries_by_worker(cluster):
    """Without DuckDB and Prefect, a worker can have touched neither the warehouse nor the server."""
    loaded = cluster.client.run(
        lambda dask_worker: (dask_worker.name, {"keras", "prefect", "duckdb"} & set(sys.modules))
    )
    return dict(loaded.values())


def assert_equal_figures(one, other, table):
    rows, others = one.rows(FIGURES.format(table)), other.rows(FIGURES.format(table))
    assert rows
    assert [row[:-1] for row in rows] == [row[:-1] for row in others]
    np.testing.assert_allclose(*(np.array([row[-1] for row in each], float) for each in (rows, others)), rtol=1e-6)


def test_an_own_models_backtest_that_loses_a_worker_equals_a_local_one(site, cluster, prefect_environment, tmp_path):
    doomed = cluster.worker("doomed")
    cluster.worker("survivor")
    site.config.with_name("own.py").write_text("from sklearn.linear_model import Ridge\nclass Own(Ridge): ...")
    site.edit("[ocean.sst]", '[model.own]\nestimator = "own.py:Own"\n[ocean.sst]')
    remote = on(cluster.address, site)
    arguments = ["backtest", "--from", "2022-01", "--to", "2024-06", "--model", "own"]
    doomed.send_signal(signal.SIGSTOP)  # so that whatever it is given is still unfinished when it dies
    (address,) = (key for key, each in cluster.client.scheduler_info()["workers"].items() if each["name"] == "doomed")
    with started([program("fishcast"), *remote.options, *arguments], tmp_path / "log", env=prefect_environment) as run:
        run.until(lambda: cluster.client.processing()[address])
        doomed.kill()
        assert run.status() == 0, run.output
        assert "Warning" not in run.output
    site.backtest("2022-01", "2024-06", models=["own"])
    assert_equal_figures(site, remote, "backtests")
    assert libraries_by_worker(cluster) == {"survivor": set()}


@pytest.mark.slow
def test_networks_go_to_the_gpu_worker_and_the_ensemble_equals_a_local_one(site, cluster):
    cluster.worker("plain")
    cluster.worker("gpu", "--resources", "GPU=1")
    site.edit("cell_degrees = 5", 'cell_degrees = 5\nmodels = ["cnn_cross", "dual_modal"]')
    remote = on(cluster.address, site)
    remote.run()
    site.run()
    assert_equal_figures(site, remote, "forecasts")
    assert libraries_by_worker(cluster) == {"plain": set(), "gpu": {"keras"}}


def test_a_cluster_with_no_worker_fails_the_run_instead_of_waiting_for_ever(site, cluster, monkeypatch):
    monkeypatch.setattr("flows.runtime.cluster.PATIENCE_SECONDS", 0)
    with pytest.raises(RunFailed, match="has had no worker"):
        on(cluster.address, site).run(models=["climatology"])


def test_a_scheduler_that_is_down_is_named(site):
    address = f"tcp://127.0.0.1:{free_port()}"
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    with impatient, pytest.raises(RunFailed, match=f"compute.dask_scheduler: cannot reach {address}"):
        on(address, site).run(models=["climatology"])


def test_a_worker_with_another_version_does_not_train():
    with pytest.raises(CannotTrain, match=r"install 0\.0\.0 there"):
        carry_out_alone(None, "0.0.0")
