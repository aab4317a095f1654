import json
import re
import sys
from datetime import date
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import numpy as np

from tests.warehouse.services.stand_ins import Product, months, netcdf
from tests.warehouse.sources.ocean.netcdf import plain_means, reduced
from warehouse.config.ocean import OceanSource
from warehouse.grid import Grid
from warehouse.services.fetch import Needs, fetch, probe
from warehouse.services.registry import SERVICES

PAGE = Path(__file__).parents[3] / "docs" / "add-a-source.md"


def test_the_manuals_module_and_registry_line_make_a_working_service(services, monkeypatch, tmp_path):
    code, line = map(dedent, re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S))
    ((name, target),) = eval(f"{{{line}}}").items()
    module = ModuleType(target.partition(":")[0])
    exec(code, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(SERVICES, name, target)

    product = Product("sst", "degC", months("2020-11", "2020-12"), np.arange(0.5, 10), np.arange(0.5, 10))
    axes = {"time": product.stamps.astype(str).tolist(), "lat": product.lats.tolist(), "lon": product.lons.tolist()}
    services.files["/sea/axes.json"] = json.dumps(axes).encode()
    services.files["/sea/subset.nc"] = netcdf(product.window(), "NETCDF4")
    source, grid = OceanSource(service=name, url=services.url, dataset="sea", variable="sst"), Grid(0, 0, 2, 2, 5)
    files = fetch("sst", source, Needs([grid], 5, date(2020, 1, 1)), tmp_path, date(2021, 3, 1)).files
    expected = plain_means(product.window()["sst"][-1], grid)
    np.testing.assert_allclose(reduced(files, grid, variable="sst")["2020-12"], expected, rtol=1e-6)
    assert probe("sst", source).endswith("2020-12-01")
