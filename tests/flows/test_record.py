"""What the warehouse has taken in stays, as an operator's runs show it."""

import os
import shutil
from datetime import date

import duckdb
import polars as pl
import pytest
import xarray as xr

from flows.forget import forget_flow
from flows.runtime.failures import RunFailed
from tests.flows.test_ingest import contents, fresh_contents, ingested, rewrite, split_sst_by_year

FORECASTS = "SELECT lead, lat, lon, cpue FROM forecasts ORDER BY ALL"
SST = "SELECT period_start, lat, lon, value FROM ocean WHERE fishery = ? AND variable = 'sst' ORDER BY ALL"


@pytest.fixture
def fleet(site):
    """The site with yearly SST files, and the demo's logbook, by season, as its monthly fishery's catch."""
    split_sst_by_year(site)
    sets = pl.read_csv(site.data / "simulated_squid_logbook.csv", try_parse_dates=True).gather_every(7)
    sets = sets.with_columns(lat=pl.col("lat") * 5 - 225, lon=(pl.col("lon") - 152) * 5 + 167)
    for (year,), season in sets.group_by(pl.col("date").dt.year()):
        (site.data / "logs" / str(year)).mkdir(parents=True)
        season.write_csv(site.data / "logs" / str(year) / f"{year}.csv")
    site.edit(', "chl"]', "]")
    site.edit("data/simulated_squid_logbook.csv", "data/logs/*/*.csv")
    site.edit('catch = "longline"\nspecies = "ALB"', 'catch = "jiggers"\nspecies = "OFJ"')
    return site


def log(site, year):
    return site.data / "logs" / str(year) / f"{year}.csv"


def forget(site, source, **what):
    forget_flow(str(site.config), str(site.home.folder), source, **what)


def test_files_that_are_cleared_away_change_nothing_and_are_reported(fleet, capsys):
    fleet.run(models=["climatology"])
    before, forecasts = contents(fleet), fleet.rows(FORECASTS)
    for year in range(2015, 2023):
        log(fleet, year).unlink()
        (fleet.data / f"sst.{year}.nc").unlink()
    (fleet.data / "oni.simulated.txt").unlink()
    fleet.run(models=["climatology"])
    assert (contents(fleet), fleet.rows(FORECASTS)) == (before, forecasts)
    said = capsys.readouterr().err
    assert "2015.csv (and 7 more) is missing" in said
    assert "nothing is new" in said
    missing = fleet.rows("SELECT source, count(*) FROM inputs WHERE is_missing GROUP BY ALL ORDER BY ALL")
    assert missing == [("catch.jiggers", 8), ("index.oni", 1), ("ocean.sst", 8)]

    shutil.rmtree(fleet.data)
    assert contents(ingested(fleet)) == before


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read everything")
def test_what_cannot_be_read_removes_nothing(fleet, capsys):
    before = contents(ingested(fleet))
    closed = [log(fleet, 2016).parent, log(fleet, 2017), fleet.data / "sst.2018.nc"]
    for path in closed:
        path.chmod(0)
    try:
        assert contents(ingested(fleet)) == before
    finally:
        closed[0].chmod(0o700)
    said = capsys.readouterr().err
    assert all(f"{path}: the {'folder' if path.is_dir() else 'file'} cannot be read" in said for path in closed)


def test_files_cut_short_lose_nothing_and_a_revision_replaces_its_span(fleet):
    before = contents(ingested(fleet))
    for path in (log(fleet, 2020), fleet.data / "oni.simulated.txt"):
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:40]))
    rewrite(fleet.data / "sst.2020.nc", lambda sst: sst.isel(time=slice(0, 7)))
    assert contents(ingested(fleet)) == before

    old = fleet.rows(SST, "albacore")
    rewrite(fleet.data / "sst.2020.nc", lambda sst: sst.isel(time=slice(2, 5)).assign(sst=lambda data: data.sst + 1))
    changed = set(ingested(fleet).rows(SST, "albacore")) ^ set(old)
    assert {row[0] for row in changed} == {date(2020, month, 1) for month in (3, 4, 5)}


def test_a_revised_tile_leaves_the_cells_of_a_tile_that_is_gone(fleet):
    whole = xr.load_dataset(fleet.data / "sst.2020.nc")
    (fleet.data / "sst.2020.nc").unlink()
    whole.where(whole.lat < -15, drop=True).to_netcdf(fleet.data / "sst.south.nc")
    whole.where(whole.lat >= -15, drop=True).to_netcdf(fleet.data / "sst.north.nc")
    old = ingested(fleet).rows(SST, "albacore")
    (fleet.data / "sst.north.nc").unlink()
    rewrite(fleet.data / "sst.south.nc", lambda data: data.assign(sst=data.sst + 1))
    new = ingested(fleet).rows(SST, "albacore")
    assert [was != now for was, now in zip(old, new, strict=True)] == [
        day.year == 2020 and lat < -15 for day, lat, *_ in old
    ]


def test_a_season_in_other_units_is_refused_until_accepted_and_its_figures_stay_private(fleet):
    newest = pl.read_csv(log(fleet, 2023))
    log(fleet, 2023).unlink()
    before = contents(ingested(fleet))
    newest.with_columns(pl.col("squid_tonnes") * 1000).write_csv(log(fleet, 2023))
    with pytest.raises(RunFailed, match=r"2023\.csv, 2023-07, OFJ .* far above .*(accept = .*)") as refused:
        fleet.ingest()
    assert contents(fleet) == before
    assert fleet.value("SELECT count(*) FROM duckdb_tables() WHERE table_name IN ('set_rows', 'quarantine')") == 0
    fleet.edit('effort_unit = "days"', f'effort_unit = "days"\n{str(refused.value).rpartition(": ")[2]}')
    assert ingested(fleet).value("SELECT max(period_start) FROM observations") == date(2023, 11, 1)


def test_a_mistyped_year_is_named_and_does_not_stretch_the_history(fleet, fishcast):
    log(fleet, 2023).write_text(log(fleet, 2023).read_text().replace("2023-", "1923-", 1))
    assert "2023.csv, line 2: a date years from all others" in fishcast(*fleet.options, "ingest").stderr
    assert fleet.value("SELECT min(year(period_start)) FROM observations") == 2015
    assert "day=1923-07" in fishcast(*fleet.options, "status", "--quarantine").stdout


@pytest.mark.parametrize("name", ["albacore", "renamed"])
def test_the_box_and_the_cells_change_without_the_old_files(fleet, tmp_path, capsys, name):
    before, original = contents(ingested(fleet)), fleet.config.read_text()
    fleet.edit("[fishery.albacore]", f"[fishery.{name}]")
    fleet.edit("lon = [165, -160]\ncell_degrees = 5", "lon = [175, -165]\ncell_degrees = 10")
    fresh = fresh_contents(fleet)
    shutil.move(fleet.data, tmp_path / "away")
    after = {table: [row for row in rows if row[0] == name] for table, rows in contents(ingested(fleet)).items()}
    assert "filled from the cell means held before" in capsys.readouterr().err
    assert (after["observations"], after["indices"]) == (fresh["observations"], fresh["indices"])
    assert [row[:5] for row in after["ocean"]] == [row[:5] for row in fresh["ocean"]]
    assert [row[5] for row in after["ocean"]] == pytest.approx([row[5] for row in fresh["ocean"]], abs=0.02)

    if name == "albacore":
        fleet.config.write_text(original)
        assert contents(ingested(fleet)) == before
    else:
        shutil.move(tmp_path / "away", fleet.data)
        assert [row for row in contents(ingested(fleet))["ocean"] if row[0] == name] == fresh["ocean"]


def test_sources_that_are_dropped_or_renamed_keep_their_data(fleet):
    before = contents(ingested(fleet))
    for path in (log(fleet, 2015), fleet.data / "ssh.nc"):
        path.unlink()
    fleet.edit('["sst", "ssh"]', '["sst"]')
    fleet.edit("jiggers", "boats")
    assert ingested(fleet).value("SELECT count(*) FROM ocean WHERE variable = 'ssh'") == 0
    fleet.edit('["sst"]', '["sst", "ssh"]')
    assert contents(ingested(fleet)) == before


def test_forgetting_gives_new_forecasts_from_what_is_left(fleet, fishcast):
    fleet.run(models=["climatology"])
    forecasts = fleet.rows(FORECASTS)
    said = fishcast(*fleet.options, "forget", "catch.jiggers", "--from", "2016-01", "--to", "2016-12").stderr
    assert f"forgot {len(log(fleet, 2016).read_text().splitlines()) - 1} rows" in said
    fleet.run(models=["climatology"])
    assert fleet.rows(FORECASTS) != forecasts

    for path in (log(fleet, 2016), log(fleet, 2017), fleet.data / "sst.2017.nc", fleet.data / "sst.2018.nc"):
        path.unlink()
    forget(fleet, "catch.jiggers", file="2017.csv")
    forget(fleet, "ocean.sst", file="sst.2017.nc")
    forget(fleet, "ocean.sst", first="2018-01", last="2018-12")
    forget(fleet, "index.oni")
    assert fleet.value("SELECT count(*) FROM indices WHERE variable = 'oni'") == 0
    assert contents(ingested(fleet)) == fresh_contents(fleet)


def test_forget_says_what_it_needs(fleet, fishcast):
    assert "say what to forget" in fishcast(*fleet.options, "forget", "catch.jiggers", status=1).stderr
    before = contents(ingested(fleet))
    for source, file, cause in (("catch.jigers", None, "did you mean 'catch.jiggers'"), ("ocean.sst", "x", "no file")):
        with pytest.raises(RunFailed, match=cause):
            forget(fleet, source, file=file)
    assert contents(fleet) == before


def test_a_source_is_read_once_for_all_its_fisheries(fleet):
    text = fleet.config.read_text()
    fleet.config.write_text(text + text[text.index("[fishery.albacore]") :].replace("albacore", "other"))
    fleet.ingest()
    with duckdb.connect(fleet.home.warehouse, read_only=True) as db:
        assert db.execute("SELECT count(*), max(sheet) FROM private.sheets").fetchall() == [(9, 9)]
    assert len(set(fleet.rows("SELECT count(*) FROM observations GROUP BY fishery"))) == 1
