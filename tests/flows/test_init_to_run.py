"""From `init` to forecasts, with nothing changed in a preset but its hosts, its first year and its networks."""

import io
import re
import zipfile
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from flows.runtime.failures import RunFailed
from tests.clock import TODAY
from tests.flows.site import Site
from tests.warehouse.services.stand_ins import DAY, MONTH, Product, Services, days, error, months, publish_wcpfc
from warehouse.config.project import load_project
from warehouse.home import Home
from warehouse.presets.presets import preset_text
from warehouse.sources.index_layout import SEASONS

NOW = np.datetime64(TODAY, "M")
FIRST_YEAR = TODAY.year - 6
MONTHS = months(f"{FIRST_YEAR}-01", NOW - MONTH)
PAGE = urlsplit(re.search(r"https://www.wcpfc\S+", preset_text("albacore"))[0]).path


def wcpfc_zip(name, degrees, effort, catches):
    """A block of cells beside 180°, up to 18 months ago."""
    corners = degrees * np.arange(-4, 0)
    month, south, west = (axis.ravel() for axis in np.meshgrid(MONTHS[:-18], corners, corners, indexing="ij"))
    month, chance = pd.DatetimeIndex(month), np.random.default_rng(0)
    rows = {
        "YY": month.year,
        "MM": month.month,
        f"LAT{degrees}": np.char.mod("%02dS", -south),
        f"LON{degrees}": np.char.mod("%03dE", 180 + west),
        **{column: chance.integers(100, 200, len(month)) for column in effort},
        **{column: chance.poisson(100 - 5 * south) for column in catches},
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(f"{name}.csv", pd.DataFrame(rows).to_csv(index=False))
    return {f"{name}.zip": buffer.getvalue()}


@pytest.fixture
def services(monkeypatch, today):
    """What the presets name, on coarser pixels."""
    monkeypatch.setenv("FISHCAST_PACE", "0")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    globe, levels = (np.arange(-73.0, 74, 2), np.arange(1.0, 360, 2)), np.array([5.0, 95, 105, 205, 303])
    with closing(Services()) as running:
        running.psl = {
            "noaa.oisst.v2.highres/sst.mon.mean.nc": Product("sst", "degC", MONTHS, *globe),
            "noaa.oisst.v2.highres/sst.day.mean.{year}.nc": Product(
                "sst", "degC", days(f"{FIRST_YEAR}-01-01", NOW + MONTH - DAY) - np.timedelta64(12, "h"), *globe
            ),
            "godas/sshg.{year}.nc": Product("sshg", "m", MONTHS[:-1], *globe, mean=0.4, swing=0.3),
            "godas/pottmp.{year}.nc": Product("pottmp", "K", MONTHS[:-1], *globe, levels, mean=295),
            "godas/salt.{year}.nc": Product("salt", "kg/kg", MONTHS[:-1], *globe, levels, mean=0.035, swing=0.001),
        }
        running.erddap = {
            "esa-cci-chla-monthly-v6-0": Product(
                "chlor_a", "mg m-3", MONTHS[:-3], globe[0][::-1], globe[1], mean=0.3, swing=0.2
            ),
            "ncdcOisst21Agg": Product(
                "sst",
                "degree_C",
                days(f"{FIRST_YEAR}-01-01", np.datetime64(TODAY) - 14 * DAY),
                *globe,
                np.zeros(1),
            ),
        }
        oni = [f"{SEASONS[day.month - 1]} {day.year} 27.00 {np.sin(day.month):.2f}" for day in MONTHS[:-2].tolist()]
        pdo = [f"{year} " + " 0.5 -0.5" * 6 for year in range(FIRST_YEAR, TODAY.year + 1)]
        running.files = {
            "/data/indices/oni.ascii.txt": "\n".join([" SEAS  YR   TOTAL   ANOM", *oni]).encode(),
            "/pub/data/cmb/ersst/v5/index/ersst.v5.pdo.dat": "\n".join(
                ["ERSST PDO Index:", "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", *pdo]
            ).encode(),
        }
        longline = wcpfc_zip("WCPFC_L_PUBLIC_BY_YY_MM", 5, ["HHOOKS"], ["ALB_N", "BET_N"])
        purse_seine = wcpfc_zip("WCPFC_S_PUBLIC_BY_YY_MM_1x1", 1, ["days"], ["skj_c_una", "skj_c_log"])
        publish_wcpfc(running, PAGE, "2025-12", longline | purse_seine)
        yield running


@pytest.fixture
def initialised(services, fishcast, in_process, tmp_path):
    def initialise(preset):
        site = Site(tmp_path / "fishcast.toml", Home(tmp_path / "home"))
        fishcast(*site.options, "init", preset)
        text = re.sub(r'"https://[^/]+', f'"{services.url}', site.config.read_text())
        site.config.write_text(re.sub(r"start_year = \d+", f"start_year = {FIRST_YEAR}", text))
        site.keep_only(preset)
        # A source with no `url` would go to the real service.
        for source in load_project(site.config).sources_of(preset).values():
            for host in getattr(source, "hosts", [source]):
                assert (host.path or host.url).startswith((services.url, str(tmp_path)))
        return site

    return initialise


def test_albacore_runs_then_outlasts_an_outage_until_its_data_is_too_old(
    services, initialised, fishcast, prefect_environment
):
    site, env = initialised("albacore"), prefect_environment | {"FISHCAST_PACE": "0", "NO_PROXY": "127.0.0.1"}
    command = partial(fishcast, *site.options, env=env, fixed_day=True)
    assert [line[:2] for line in command("status", "--sources").stdout.splitlines()] == ["ok"] * 5
    assert "warning" not in command("run").stderr
    forecasts = "SELECT lead, lat, lon, cpue FROM latest_forecasts ORDER BY ALL"
    first = site.rows(forecasts)
    assert {lead for lead, *_ in first} == set(range(1, 7)) and all(cpue > 0 for *_, cpue in first)
    sst = services.psl["noaa.oisst.v2.highres/sst.mon.mean.nc"].window(time=[-1])["sst"]
    assert site.value(
        "SELECT arg_max(value, period_start) FROM ocean WHERE (variable, lat, lon) = ('sst', -12.5, -177.5)"
    ) == pytest.approx(sst.sel(latitude=slice(-15, -10.1), longitude=slice(180, 184.9)).mean().item())

    services.outage = error(503, "Service Unavailable")
    assert command("status", "--sources", status=1).stdout.count("HTTP 503") == 5
    assert command("run").stderr.count("HTTP 503") == 5
    assert site.rows(forecasts) == first
    ages = dict(site.rows("SELECT DISTINCT source, age_months FROM input_ages"))
    assert ages["ocean.chl"] == ages["ocean.sst"] + 3

    site.edit("max_age_months = 15", "max_age_months = 2")
    with pytest.raises(RunFailed, match=r"(?s)max_age_months.*ocean\.chl|ocean\.chl.*max_age_months"):
        site.run(None)


def test_a_first_run_with_a_service_down_says_so_and_the_next_carries_on(services, initialised):
    site = initialised("skipjack")
    sshg = services.psl.pop("godas/sshg.{year}.nc")
    with pytest.raises(RunFailed, match=r"ocean\.ssh: .*HTTP 404.*status --sources"):
        site.ingest()
    services.psl["godas/sshg.{year}.nc"] = sshg
    services.requests.clear()
    site.run(None, models=["climatology"])
    assert not [request for request in services.requests if "sst.mon" in request and str(FIRST_YEAR) in request]
    assert site.value("SELECT count(*) FROM forecasts WHERE model = 'climatology'") > 6 * 1000


def test_a_download_that_is_interrupted_after_the_box_changed_deletes_nothing(services, initialised, capsys):
    site = initialised("albacore")
    site.edit("[fishery.albacore]", '[fishery.albacore]\nocean = ["sst"]')
    site.ingest()
    query = "SELECT period_start, lat, lon, value FROM ocean WHERE lat > -30 ORDER BY ALL"
    before = site.rows(query)
    site.edit("lat = [-40", "lat = [-30")
    services.spoil = f"sst.mon.*time_start={FIRST_YEAR + 2}"
    services.faults.append(lambda reply: error(403, "Forbidden"))
    site.ingest()
    assert "HTTP 403" in capsys.readouterr().err
    assert site.rows(query) == before
    site.ingest()
    assert site.rows(query) == before


@pytest.mark.slow
def test_bigeye_gets_its_depths_in_warehouse_units(initialised):
    site = initialised("bigeye")
    site.run(None)
    means = dict(site.rows("SELECT variable, avg(value) FROM ocean GROUP BY 1"))
    assert means["temperature_100m"] - means["temperature_300m"] == pytest.approx(5 * 200 / 300, abs=1e-3)
    assert 34 < means["salinity_0m"] < 36 and site.value("SELECT count(*) FROM latest_forecasts") > 0


@pytest.mark.slow
def test_squid_asks_for_a_logbook_then_runs_and_outlasts_a_host_that_refuses(services, initialised):
    site = initialised("squid")
    with pytest.raises(RunFailed, match=r"your-logbook\.csv"):
        site.run(None)
    day = pd.date_range(f"{FIRST_YEAR}-01-01", TODAY).repeat(4)
    chance = np.random.default_rng(0)
    sets = {"lat": (40, 42), "lon": (152, 154), "days": (1, 1), "squid_tonnes": (0, 5)}
    logbook = pd.DataFrame({"date": day} | {column: chance.uniform(*ends, len(day)) for column, ends in sets.items()})
    logbook[day.month.isin(range(7, 12))].to_csv(site.config.parent / "your-logbook.csv", index=False)
    site.run(f"{TODAY.year - 1}-08-05")
    assert site.value("SELECT count(*) FROM latest_forecasts") == 6 * 24 * 40

    query = f"SELECT count(*), avg(value) FROM ocean WHERE variable = 'sst' AND year(period_start) = {FIRST_YEAR + 1}"
    (before,) = site.rows(query)
    services.spoil = "erddap"
    services.faults.append(lambda _: error(403, "Forbidden"))
    site.ingest()
    assert any("sst.day.mean" in request for request in services.requests)
    assert site.rows(query) == [pytest.approx(before, abs=0.01)]
