import shutil
from datetime import date

import pytest
import xarray as xr

from flows.runtime.failures import RunFailed
from warehouse.home import Home
from warehouse.simulation.project import write_demo

TABLES = ("observations", "ocean", "indices", "cells")


def contents(site, tables=TABLES):
    return {table: site.rows(f"FROM {table} ORDER BY ALL") for table in tables}


def fresh_contents(site):
    return contents(ingested(type(site)(site.config, Home(site.home.folder.with_name("fresh")))))


def ingested(site):
    site.ingest()
    return site


def rewrite(path, change):
    change(xr.load_dataset(path)).to_netcdf(path)


def split_sst_by_year(site):
    for year, part in xr.load_dataset(site.data / "sst.nc").groupby("time.year"):
        part.to_netcdf(site.data / f"sst.{year}.nc")
    site.edit("data/sst.nc", "data/sst.*.nc")


def test_ingesting_twice_changes_nothing(site):
    before = contents(ingested(site), (*TABLES, "inputs"))
    assert all(before.values())
    assert contents(ingested(site), (*TABLES, "inputs")) == before
    assert site.rows("SELECT status FROM runs") == [("succeeded",)] * 2


def test_revised_files_leave_what_a_fresh_ingest_would(site):
    split_sst_by_year(site)
    (site.data / "sst.2017.nc").unlink()
    before = contents(ingested(site))
    write_demo(site.data.parent.with_name("other"), date(2024, 6, 1), seed=1)
    for name in ("SIMULATED_L_PUBLIC_BY_YY_MM.zip", "oni.simulated.txt"):
        shutil.copy(site.data.parent.with_name("other") / "data" / name, site.data)
    rewrite(site.data / "sst.2020.nc", lambda sst: sst.assign(sst=sst.sst + 1))

    after = contents(ingested(site))
    assert after == fresh_contents(site)
    assert all(after[table] != before[table] for table in ("observations", "ocean", "indices"))
    assert "period 2017-01-01" in site.value(
        "SELECT min(message) FROM checks WHERE expectation LIKE 'no period%' AND subject = 'ocean.sst' AND NOT success"
    )


def test_a_new_file_is_the_only_one_read(site, monkeypatch):
    split_sst_by_year(site)
    newest = (site.data / "sst.2024.nc").rename(site.data / "later")
    site.ingest()
    newest.rename(site.data / "sst.2024.nc")

    from warehouse.sources.ocean import reader

    read, reduce = [], reader.reduce
    monkeypatch.setattr(reader, "reduce", lambda files, *others: read.extend(files) or reduce(files, *others))
    site.ingest()
    assert [path.name for path in read] == ["sst.2024.nc"]
    assert site.value("SELECT max(period_start) FROM ocean WHERE variable = 'sst'") == date(2024, 6, 1)


def test_a_new_file_of_one_month_is_read_as_that_month(site):
    split_sst_by_year(site)
    newest = (site.data / "sst.2024.nc").rename(site.data / "later")
    site.ingest()
    xr.load_dataset(newest).isel(time=[0]).to_netcdf(site.data / "sst.2024.nc")
    assert contents(ingested(site)) == fresh_contents(site)
    assert site.value("SELECT max(period_start) FROM ocean WHERE variable = 'sst'") == date(2024, 1, 1)


def test_renaming_overlapping_files_gives_what_a_fresh_ingest_would(site):
    split_sst_by_year(site)
    rewrite(shutil.copy(site.data / "sst.2020.nc", site.data / "sst.z.nc"), lambda data: data.assign(sst=data.sst + 1))
    before = contents(ingested(site))
    (site.data / "sst.z.nc").rename(site.data / "sst.0.nc")
    assert before != contents(ingested(site)) == fresh_contents(site)


def test_daily_files_that_grow_give_the_eight_day_periods_of_a_fresh_ingest(site):
    for last_month in (date(2016, 12, 1), date(2017, 1, 1), date(2017, 3, 1)):
        if last_month.year == 2016:
            shutil.rmtree(site.data)
        write_demo(site.config.parent, last_month)
        site.keep_only("squid")
        site.edit('ocean = ["sst_daily"]', 'ocean = ["sst_daily"]\nstart_year = 2016')
        site.ingest()
    assert contents(site) == fresh_contents(site)
    assert site.value("SELECT max(period_start) FROM ocean") == date(2017, 3, 22)


def test_a_bad_batch_is_refused_and_the_warehouse_stays_as_it_was(site):
    before = contents(ingested(site), (*TABLES, "inputs"))
    rewrite(site.data / "sst.nc", lambda data: data.assign(sst=data.sst.copy(data=data.sst + 0.5)))
    rewrite(site.data / "ssh.nc", lambda data: data.assign(ssh=data.ssh.where(data.time.dt.year != 2019, 12.25)))

    with pytest.raises(RunFailed, match=r"ssh\.nc, ssh, 2019-01-01, cell at lat .* between -5 and 5 m"):
        site.ingest()
    assert contents(site, (*TABLES, "inputs")) == before
    assert site.value("SELECT arg_max(status, started_at) FROM runs") == "failed"
    assert site.rows("SELECT subject FROM checks WHERE NOT success AND severity = 'error'") == [("ocean.ssh",)]


def test_a_source_that_a_fishery_drops_leaves_its_tables(site):
    site.ingest()
    site.edit('ocean = ["sst", "ssh", "chl"]', 'ocean = ["sst"]')
    assert contents(ingested(site)) == fresh_contents(site)


def test_real_and_simulated_data_never_share_a_home(site):
    site.ingest()
    site.edit("simulated = true", "")
    with pytest.raises(Exception, match="choose another --home"):
        site.ingest()
