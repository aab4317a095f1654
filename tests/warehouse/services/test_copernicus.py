import logging
import sys
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

from tests.warehouse.services.stand_ins import Product, months
from tests.warehouse.sources.ocean.netcdf import plain_means, reduced
from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.services.copernicus import LOGIN_VARIABLES
from warehouse.services.fetch import Needs, fetch, probe

SOURCE = OceanSource(service="copernicus", dataset="glorys", variable="thetao", depths_m=[20])
GRID = Grid.over((-10, 10), (170, -170), 5)
NEEDS, TODAY = Needs([GRID], 5, date(2020, 1, 1)), date(2021, 3, 10)
PRODUCT = Product(
    "thetao",
    "degrees_C",
    months("2019-01", "2021-01"),
    np.arange(-20.0, 21),
    np.arange(-180.0, 180),
    np.array([0.5, 10, 30, 90]),
)


@pytest.fixture
def toolbox(monkeypatch):
    whole = xr.decode_cf(PRODUCT.window().rename(zlev="depth"))

    def subset(*, start_datetime, end_datetime, output_directory, output_filename, overwrite, **bounds):
        spans = {
            axis: slice(bounds[f"minimum_{axis}"], bounds[f"maximum_{axis}"])
            for axis in ("latitude", "longitude", "depth")
        }
        assert overwrite
        whole.sel(time=slice(start_datetime, end_datetime), **spans).to_netcdf(output_directory / output_filename)

    module = SimpleNamespace(open_dataset=lambda dataset_id, variables: whole[variables], subset=subset)
    monkeypatch.setitem(sys.modules, "copernicusmarine", module)
    for variable in LOGIN_VARIABLES:
        monkeypatch.setenv(variable, "hush")
    return module


def test_a_box_across_the_dateline_arrives_at_its_depth(toolbox, tmp_path):
    fetched = fetch("temperature", SOURCE, NEEDS, tmp_path, TODAY)
    assert fetched.problem is None
    found = reduced(fetched.files, GRID, name="temperature", variable="thetao", depths_m=[20])
    expected = PRODUCT.window(time=[-1], zlev=[1, 2])["thetao"].mean(["time", "zlev"])
    np.testing.assert_allclose(found["2021-01"], plain_means(expected, GRID), atol=1e-4)
    assert len(found) == 13 and probe("temperature", SOURCE).endswith("2021-01-01")


def test_with_no_login_the_toolbox_gets_no_chance_to_prompt(toolbox, tmp_path, monkeypatch):
    monkeypatch.delenv(LOGIN_VARIABLES[1])
    monkeypatch.setenv("COPERNICUSMARINE_CREDENTIALS_DIRECTORY", str(tmp_path))
    toolbox.open_dataset = lambda **_: pytest.fail("the toolbox was called")
    assert "needs a login" in fetch("temperature", SOURCE, NEEDS, tmp_path, TODAY).problem


def test_the_toolboxs_own_words_are_not_passed_on(toolbox, caplog):
    def refuse(**_):
        logging.getLogger("copernicusmarine").error("hush was refused")
        raise type("InvalidUsernameOrPassword", (Exception,), {})("hush was refused")

    toolbox.open_dataset = refuse
    with pytest.raises(Refusal, match="user name or password is wrong") as refusal:
        probe("temperature", SOURCE)
    assert "hush" not in f"{refusal.value} {caplog.text}"


def test_a_missing_toolbox_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "copernicusmarine", None)
    with pytest.raises(Refusal, match=r"fishcast\[copernicus\]"):
        probe("temperature", SOURCE)
