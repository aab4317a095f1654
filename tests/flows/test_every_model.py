"""Contracts that every registered model keeps, seen through the whole flow."""

import io
import json
import zipfile
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from models.interface import Patch, Sequence, Tabular
from models.registry import ENSEMBLE, MODELS
from tests.flows.site import Site
from warehouse.home import Home
from warehouse.simulation.project import write_demo

ISSUE = pd.Timestamp("2020-07-01")
FIRST_HIDDEN_CATCH, FIRST_HIDDEN_CHL = pd.Timestamp("2019-07-01"), pd.Timestamp("2020-06-01")


def site_with_every_model(folder):
    site = Site(write_demo(folder, date(2021, 6, 1)), Home(folder / "home"))
    site.keep_only("albacore")
    site.edit("cell_degrees = 5", f"cell_degrees = 5\nmodels = {json.dumps(list(MODELS))}")
    return site


def read_longline(site):
    path = next(site.data.glob("*.zip"))
    with zipfile.ZipFile(path) as archive:
        member = next(name for name in archive.namelist() if name.lower().endswith(".csv"))
        rows = pd.read_csv(io.BytesIO(archive.read(member)))
    return path, member, rows, pd.to_datetime({"year": rows.YY, "month": rows.MM, "day": 1})


def change_the_unknown(site):
    """Everything from the issue on, and everything that a source's delay hides before it."""
    path, member, rows, month = read_longline(site)
    rows.loc[month >= FIRST_HIDDEN_CATCH, "ALB_N"] *= 3
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, rows[(month < FIRST_HIDDEN_CATCH) | (rows.index % 2 == 0)].to_csv(index=False))
    for name, variable, first in (("sst", "sst", ISSUE), ("ssh", "ssh", ISSUE), ("chl", "chlor_a", FIRST_HIDDEN_CHL)):
        ocean = xr.load_dataset(site.data / f"{name}.nc")
        ocean[variable] = ocean[variable].where(ocean.time < first, ocean[variable] + 0.5)
        ocean.isel(time=slice(0, -3)).to_netcdf(site.data / f"{name}.nc")
    index = site.data / "oni.simulated.txt"
    index.write_text(index.read_text().partition("  MJJ 2020")[0] + "  MJJ 2020  29.00   2.50\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory, in_process):
    site = site_with_every_model(tmp_path_factory.mktemp("original"))
    site.run("2020-07")
    return site


@pytest.fixture(scope="module")
def changed(tmp_path_factory, fishcast):
    """Made by another process, so that equal forecasts also show that training is repeatable."""
    site = site_with_every_model(tmp_path_factory.mktemp("changed"))
    change_the_unknown(site)
    fishcast(*site.options, "run", "--issue", "2020-07")
    return site


@pytest.mark.parametrize("model", [*MODELS, ENSEMBLE])
def test_changing_what_was_not_yet_known_leaves_the_forecasts_unchanged(site, changed, model):
    query = "SELECT * EXCLUDE (run_id) FROM forecasts WHERE model = ? ORDER BY ALL"
    assert len(site.rows(query, model)) == 6 * 42
    assert site.rows(query, model) == changed.rows(query, model)


def test_the_change_did_reach_the_warehouse(site, changed):
    for query in (
        "sum(cpue) FROM observations",
        "avg(value) FROM ocean",
        "max(value) FROM indices WHERE variable = 'oni'",
    ):
        assert site.value(f"SELECT {query}") != pytest.approx(changed.value(f"SELECT {query}"))


@pytest.mark.parametrize("model", MODELS)
def test_each_model_is_stored_with_its_origins(site, model):
    query = "SELECT seed, device, length(data_fingerprint), json_type(scores) FROM models WHERE model = ?"
    assert site.rows(query, model) == [(0, "cpu", 32, "OBJECT")] * 3


def table(site, name):
    with duckdb.connect(site.home.published, read_only=True) as db:
        return db.sql(f"FROM features.{name}").df()


@pytest.fixture(scope="module")
def expected(site):
    """The tabular samples, from the files with pandas and xarray."""
    _, _, rows, month = read_longline(site)

    def centre(text):
        return text.str[:-1].astype(float) * np.where(text.str[-1].isin(["S", "W"]), -1, 1) + 2.5

    rows = rows.assign(period_start=month, lat=centre(rows.LAT5), lon=centre(rows.LON5), effort=rows.HHOOKS / 10)
    inside = rows.lat.between(-30, 0) & (rows.lon % 360).between(165, 200)
    rows = rows[inside & (rows.effort > 0) & (month < FIRST_HIDDEN_CATCH)]
    rows["cpue"] = rows.ALB_N / rows.effort
    rows["is_central"] = rows.cpue > rows.groupby("period_start").cpue.transform("quantile", 2 / 3)
    for name, variable in (("sst", "sst"), ("ssh", "ssh"), ("chl", "chlor_a")):
        pixels = xr.load_dataset(site.data / f"{name}.nc")[variable].to_dataframe(name).reset_index()
        pixels["period_start"] = pixels.time.dt.to_period("M").dt.to_timestamp()
        pixels["lat"], pixels["lon"] = pixels.lat // 5 * 5 + 2.5, (pixels.lon + 180) % 360 // 5 * 5 - 177.5
        rows = rows.merge(pixels.groupby(["period_start", "lat", "lon"])[name].mean().reset_index(), how="left")
    return rows.assign(month=rows.MM).set_index(["period_start", "lat", "lon"])


@pytest.mark.parametrize("model", MODELS)
def test_each_feature_table_equals_an_independent_calculation(site, expected, model):
    features, declared = table(site, model).set_index(["period_start", "lat", "lon"]), MODELS[model].features
    ocean = [] if declared == Tabular(ocean=False) else ["sst", "ssh", "chl"]
    if isinstance(declared, Sequence):
        screen = table(site, "factor_screen").set_index("variable")
        assert screen.correlation.to_dict() == pytest.approx(
            expected[ocean].corrwith(expected.cpue).to_dict(), abs=1e-4
        )
        ocean = list(screen.index[screen.is_kept])
    assert len(features) == min(len(expected), getattr(declared, "most_samples", len(expected)))
    columns = ["month", "effort", "cpue", "is_central", *ocean]
    wanted = expected.loc[features.index, columns].to_numpy(float)
    np.testing.assert_allclose(features[columns].to_numpy(float), wanted, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if isinstance(model.features, Patch)])
def test_a_patch_reference_points_at_its_cell_in_the_stored_field(site, model):
    sample = table(site, model).query("lon == -172.5 and lat == -12.5").iloc[-1]
    with duckdb.connect(site.home.warehouse, read_only=True) as db:
        query = "SELECT pixels FROM private.fields WHERE variable = 'sst' AND layer = ? AND period = ?"
        period = 12 * sample.period_start.year + sample.period_start.month - 1
        ((pixels,),) = db.execute(query, [sample.field, period]).fetchall()
    field = np.frombuffer(pixels, np.float32).reshape(int(sample.field.partition("x")[0]), -1)
    rows, columns = ([int(np.floor(place)), int(np.ceil(place))] for place in (sample.patch_row, sample.patch_column))
    month = xr.load_dataset(site.data / "sst.nc").sst.sel(time=f"{sample.period_start:%Y-%m}")
    assert field[np.ix_(rows, columns)].mean() == pytest.approx(month.interp(lat=-12.5, lon=187.5).item(), abs=0.03)


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if isinstance(model.features, Sequence)])
def test_a_sequence_sums_to_its_own_cell_in_the_months_up_to_its_sample(site, expected, model):
    cpue = expected.cpue.to_dict()
    for sample in table(site, model).sample(100, random_state=0).itertuples():
        months = pd.date_range(end=sample.period_start, periods=len(sample.modes), freq="MS")
        past = np.array([cpue.get((month, sample.lat, sample.lon), np.nan) for month in months])
        assert list(sample.is_filled) == list(np.isnan(past))
        known = ~np.isnan(past)
        np.testing.assert_allclose(np.stack(sample.modes).sum(axis=1)[known], past[known], atol=1e-4)


def test_the_variables_parts_sum_to_the_ocean_part_and_each_has_a_curve(site):
    parts = "SELECT lead, lat, lon, sum(ocean_part) AS summed FROM ocean_parts GROUP BY ALL"
    pairs = site.rows(
        f"SELECT summed, ocean_part FROM latest_forecasts LEFT JOIN ({parts}) USING (lead, lat, lon) WHERE rank"
    )
    np.testing.assert_allclose(*np.transpose(pairs), atol=1e-5)
    assert np.ptp(pairs) > 0.1
    curves = site.rows("SELECT model, variable FROM response_curves GROUP BY ALL HAVING min(cpue) < max(cpue)")
    assert set(curves) == {(model, name) for model in ("kriging", "trees", ENSEMBLE) for name in ("sst", "ssh", "chl")}
