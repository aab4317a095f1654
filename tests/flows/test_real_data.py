import runpy

import numpy as np
import pytest

from tests.flows.site import Site
from warehouse.home import Home

pytestmark = pytest.mark.realdata


def test_the_pacific_passes_its_checks_and_equals_the_independent_reading(real_data, tmp_path, in_process):
    site = Site(real_data.parent / "projects" / "pacific.toml", Home(tmp_path))
    site.ingest()
    observed = runpy.run_path(real_data.parent / "referee" / "truth.py")["observed"]
    for fishery in ("albacore", "bigeye", "skipjack"):
        ours = site.rows(
            "SELECT 12 * year(period_start) + month(period_start) - 1, lat, (lon + 360) % 360, effort, cpue "
            "FROM observations WHERE fishery = ? ORDER BY ALL",
            fishery,
        )
        np.testing.assert_allclose(ours, observed(fishery, real_data).sort_values(["month", "lat", "lon"]), rtol=1e-12)
