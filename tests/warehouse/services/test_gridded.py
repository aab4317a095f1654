import re
import time
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np
import pytest

from tests.warehouse.services.stand_ins import WEB_PAGE, Product, Reply, days, error, months, netcdf, plain
from tests.warehouse.sources.ocean.netcdf import EIGHT_DAYS, plain_means, reduced
from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.services import gridded
from warehouse.services.client import Client
from warehouse.services.erddap import Erddap
from warehouse.services.fetch import Needs, fetch, probe
from warehouse.services.psl import Psl
from warehouse.sources.ocean.file import OceanFile

TODAY = date(2021, 3, 10)
DATELINE, GREENWICH = Grid.over((-10, 10), (170, -170), 5), Grid.over((-10, 10), (-10, 10), 5)
NEEDS = Needs([DATELINE], 5, date(2019, 1, 1))
DATA = r"\.nc\?sst\["


@pytest.fixture
def product(services):
    """Latitudes descend and the seam is at 180° on ERDDAP; at PSL it is at 0°, and there is a file a year."""
    stamps, lats = months("2018-01", "2021-01", day=16), np.arange(59.5, -60, -1)
    services.erddap["sea"] = Product("sst", "degree_C", stamps, lats, np.arange(-179.5, 180))
    services.psl["sea/sst.{year}.nc"] = Product(
        "sst", "degC", months("2018-01", "2021-01"), lats[::-1], np.arange(0.5, 360)
    )
    return services.erddap["sea"]


def erddap(services, **keys):
    return OceanSource(
        **{"service": "erddap", "url": f"{services.url}/erddap", "dataset": "sea", "variable": "sst"} | keys
    )


def psl(services, **keys):
    return erddap(
        services,
        **{"service": "psl", "url": f"{services.url}/thredds/ncss/grid/Datasets", "dataset": "sea/sst.{year}.nc"}
        | keys,
    )


def downloads(services):
    return [request for request in services.requests if ".nc?sst[" in request]


def stamps_of(fetched):
    return {file: file.stat().st_mtime_ns for file in fetched.files}


@pytest.mark.parametrize("service", [erddap, psl])
def test_boxes_across_both_seams_reduce_to_the_services_own_data(services, product, tmp_path, service):
    grids = [DATELINE, GREENWICH, Grid.over((5, 45), (-175, -170), 5), Grid.over((-5, 5), (-170, -120), 10)]
    fetched = fetch("sst", service(services), replace(NEEDS, grids=grids), tmp_path, TODAY)
    assert fetched.problem is None
    whole = (product if service is erddap else services.psl["sea/sst.{year}.nc"]).window()["sst"]
    for grid in grids:
        found = reduced(fetched.files, grid, variable="sst")
        assert (len(found), min(found), max(found)) == (25, "2019-01", "2021-01")
        np.testing.assert_allclose(found["2021-01"], plain_means(whole[-1], grid), atol=1e-4)
    assert sum(file.stat().st_size for file in fetched.files) < whole.nbytes / 8


def test_a_fine_product_is_sampled_evenly_across_the_seam(services, product, tmp_path):
    product.lats, product.lons = (np.arange(960) - 479.5) / 24, (np.arange(8640) - 4319.5) / 24
    grid = Grid.over((0, 5), (172.5, -172.5), 5)
    fetched = fetch("sst", erddap(services), Needs([grid], 5, date(2020, 12, 1)), tmp_path, TODAY)
    assert all(":12:" in request for request in downloads(services))
    expected = plain_means(product.window(time=[-1])["sst"][0], grid)
    np.testing.assert_allclose(reduced(fetched.files, grid, variable="sst")["2021-01"], expected, atol=0.06)


@pytest.mark.parametrize("service", [erddap, psl])
def test_nothing_new_touches_no_file(services, product, tmp_path, service):
    before = stamps_of(fetch("sst", service(services), NEEDS, tmp_path, TODAY))
    services.requests.clear()
    again = fetch("sst", service(services), NEEDS, tmp_path, TODAY)
    assert (again.problem, stamps_of(again)) == (None, before)
    assert not any("2019" in request for request in services.requests)


def test_a_later_month_brings_new_and_revised_steps_only(services, product, tmp_path):
    before = reduced(fetch("sst", erddap(services), NEEDS, tmp_path, TODAY).files, DATELINE, variable="sst")
    product.stamps, product.revision = months("2018-01", "2021-02", day=16), 1
    fetched = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY)
    after = reduced(fetched.files, DATELINE, variable="sst")
    assert [month for month in before if not np.allclose(before[month], after[month])] == [
        "2020-11",
        "2020-12",
        "2021-01",
    ]
    assert max(after) == "2021-02"
    assert sorted(tmp_path.rglob("*.nc")) == sorted(fetched.files)
    assert {file.name[7:15] for file in fetched.files if "recent" in file.name} == {"20201216", "20210116"}


def test_an_earlier_start_fetches_only_the_earlier_years(services, product, tmp_path):
    before = stamps_of(fetch("sst", psl(services), NEEDS, tmp_path, TODAY))
    fetched = fetch("sst", psl(services), replace(NEEDS, first_day=date(2015, 1, 1)), tmp_path, TODAY)
    assert before.items() < stamps_of(fetched).items()
    assert min(reduced(fetched.files, DATELINE, variable="sst")) == "2018-01"


def test_the_month_so_far_is_not_taken_for_the_month(services, product, tmp_path):
    fetched = fetch("sst", psl(services), NEEDS, tmp_path, date(2021, 1, 20))
    assert max(reduced(fetched.files, DATELINE, variable="sst")) == "2020-12"


def test_daily_steps_come_a_month_at_a_time(services, product, tmp_path):
    product.stamps, product.levels = days("2020-10-01", "2021-02-20"), np.zeros(1)
    fetched = fetch("sst", erddap(services), replace(NEEDS, grids=[GREENWICH]), tmp_path, TODAY)
    assert len(downloads(services)) == 6
    found = reduced(fetched.files, GREENWICH, EIGHT_DAYS, variable="sst")
    expected = plain_means(product.window(time=slice(-11, -3))["sst"].mean(["time", "zlev"]), GREENWICH)
    np.testing.assert_allclose(found[max(found)], expected, atol=1e-4)


def test_only_the_levels_around_the_depths_are_asked_for(services, product, tmp_path):
    product.levels = np.arange(5.0, 400, 10)
    fetched = fetch("temperature", erddap(services, depths_m=[100, 120]), NEEDS, tmp_path, TODAY)
    assert all("[9:1:12]" in request for request in downloads(services))
    found = reduced(fetched.files, DATELINE, name="temperature", variable="sst", depths_m=[100])
    expected = product.window(time=[-1], zlev=[9, 10])["sst"].mean(["time", "zlev"])
    np.testing.assert_allclose(found["2021-01"], plain_means(expected, DATELINE), atol=1e-4)


def test_an_interrupted_download_holds_whole_periods_and_resumes(services, product, tmp_path):
    services.spoil = DATA
    services.faults += [lambda reply: reply] * 3 + [lambda _: error(503, "Service Unavailable")] * 4
    broken = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY)
    assert "503" in broken.problem
    found = reduced(broken.files, DATELINE, variable="sst")
    assert max(found) == "2019-12" and np.isfinite(list(found.values())).all()
    services.requests.clear()
    resumed = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY)
    assert len(reduced(resumed.files, DATELINE, variable="sst")) == 25
    assert not any("2019" in request for request in downloads(services))
    assert not list(tmp_path.rglob(".part-*"))


SPOILERS = {
    "HTTP 408": lambda _: error(408, "Request Timeout"),
    "HTTP 429": lambda _: error(429, "Too Many Requests", **{"Retry-After": "1"}),
    "HTTP 502": lambda _: Reply(WEB_PAGE, 502),
    "a web page": lambda _: Reply(WEB_PAGE),
    "sent nothing": lambda _: Reply(),
    "broke off": lambda reply: Reply(reply.body[:-40], headers={"Content-Length": len(reply.body)}),
    "not a whole": lambda reply: Reply(reply.body[:-40], headers={"Content-Length": None}),
}


@pytest.mark.parametrize("cause", SPOILERS)
@pytest.mark.parametrize("service", [erddap, psl])
def test_a_passing_fault_is_retried_and_a_lasting_one_keeps_the_last_good_files(
    services, product, tmp_path, cause, service
):
    needs = replace(NEEDS, first_day=date(2020, 10, 1))
    services.spoil = r"\.nc\?"
    services.faults += [SPOILERS[cause]] * 3
    good = fetch("sst", service(services), needs, tmp_path, TODAY)
    assert good.problem is None
    before = stamps_of(good)
    services.faults += [SPOILERS[cause]] * 4
    bad = fetch("sst", service(services), needs, tmp_path, TODAY)
    assert cause in bad.problem and stamps_of(bad) == before


@pytest.mark.parametrize("status", [400, 403, 404, 413])
def test_a_refusal_is_never_retried(services, product, tmp_path, status):
    services.outage = error(status, "Your IP address is on the request blacklist")
    fetched = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY)
    assert (fetched.files, len(services.requests)) == ([], 1)
    assert f"HTTP {status} (Your IP address is on the request blacklist)" in fetched.problem


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        ({"time": slice(13, 25), "latitude": slice(49, 71), "longitude": slice(0, 11)}, "other dates"),
        ({"time": slice(12, 24), "latitude": slice(49, 71), "longitude": slice(10, 350)}, "another extent"),
        ({"time": slice(12, 24), "latitude": slice(49, 60), "longitude": slice(0, 11)}, "another extent"),
    ],
)
def test_other_dates_or_places_than_asked_for_are_not_kept(services, product, tmp_path, window, cause):
    services.spoil = DATA
    services.faults += [lambda _: netcdf(product.window(**window), "NETCDF3_CLASSIC")] * 4
    fetched = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY)
    assert cause in fetched.problem and not fetched.files


@pytest.mark.parametrize("axis", ["latitude", "longitude"])
def test_a_reply_off_the_datasets_own_axes_is_not_kept(services, product, tmp_path, axis):
    window = product.window(time=slice(12, 24), latitude=slice(49, 71), longitude=slice(0, 11))
    services.spoil = DATA
    services.faults += [lambda _: netcdf(window.assign_coords({axis: window[axis] - 0.01}), "NETCDF3_CLASSIC")] * 4
    fetched = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY)
    assert "not on the dataset's axis" in fetched.problem and not fetched.files


def test_what_psl_sent_to_an_earlier_version_is_downloaded_again(services, product, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Psl, "revision", 0, raising=False)
        old = fetch("sst", psl(services), NEEDS, tmp_path, TODAY).files
    new = fetch("sst", psl(services), NEEDS, tmp_path, TODAY).files
    assert len(old) == len(new) > 0 and not set(old) & set(new)


def test_psl_lists_thirty_years_of_months_in_two_requests(services, product, tmp_path):
    services.psl["sea/sst.{year}.nc"].stamps = months("1991-09", "2021-01")
    with Client() as client:
        catalogue = Psl(psl(services), client).catalogue(date(1991, 1, 1), TODAY)
    assert catalogue.stamps == months("1991-09", "2021-01").tolist()
    assert [request.partition("sst.")[2] for request in services.requests] == [
        f"{year}.nc/dataset.xml" for year in (1991, 2021)
    ]


def test_psl_sends_daily_steps_a_month_at_a_time(services, product, tmp_path):
    services.psl["sea/sst.{year}.nc"].stamps = stamps = days("2019-12-01", "2021-01-20")
    fetched = fetch("sst", psl(services), NEEDS, tmp_path, TODAY)
    assert fetched.problem is None
    assert [stamp for file in fetched.files for stamp in OceanFile(file, psl(services)).stamps] == stamps.tolist()
    asked = re.findall(r"time_start=(\d+-\d+).*time_end=(\d+-\d+)", "\n".join(services.requests))
    assert {first == last for first, last in asked} == {True}


@pytest.mark.parametrize(
    ("keys", "needs", "cause"),
    [
        ({"dataset": "nowhere.nc"}, {}, "HTTP 404 (FileNotFound: No such file or directory)"),
        ({"variable": "temp"}, {}, "no variable 'temp'; it has sst"),
        ({}, {"first_day": date(2021, 2, 1)}, "ends on 2021-01-01"),
    ],
)
def test_what_psl_lacks_is_named(services, product, tmp_path, keys, needs, cause):
    assert cause in fetch("sst", psl(services, **keys), replace(NEEDS, **needs), tmp_path, TODAY).problem


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (plain(400, "Invalid Range: no such time\n at some.Class"), "HTTP 400 (Invalid Range: no such time)"),
        (Reply(WEB_PAGE, 403), "HTTP 403 (Forbidden); the server refuses this address"),
        (Reply(WEB_PAGE), "a web page"),
        (Reply(b"<?xml version='1.0'?><gridDataset><axis"), "axes cannot be read"),
    ],
)
def test_psls_reason_is_passed_on(services, product, tmp_path, reply, cause):
    services.outage = reply
    assert cause in fetch("sst", psl(services), NEEDS, tmp_path, TODAY).problem


@pytest.mark.parametrize("service", [erddap, psl])
def test_a_request_that_is_too_large_is_asked_for_in_parts(services, product, tmp_path, service):
    whole = reduced(fetch("sst", service(services), NEEDS, tmp_path / "whole", TODAY).files, DATELINE, variable="sst")
    services.most_values = 1500
    fetched = fetch("sst", service(services), NEEDS, tmp_path / "parts", TODAY)
    assert fetched.problem is None
    np.testing.assert_equal(reduced(fetched.files, DATELINE, variable="sst"), whole)
    services.most_values = 10
    problem = fetch("sst", service(services), NEEDS, tmp_path / "parts", TODAY).problem
    assert "Too Large" in problem and "smaller box" in problem and "address" not in problem


def test_the_fallback_stands_in_for_a_host_that_refuses(services, product, tmp_path):
    source = erddap(services, fallback=psl(services).model_dump(include={"service", "url", "dataset"}))
    first = fetch("sst", source, NEEDS, tmp_path, TODAY).files
    assert not any("thredds" in request for request in services.requests)

    services.spoil, services.psl["sea/sst.{year}.nc"].stamps = "erddap", months("2018-01", "2021-02")
    services.faults += [lambda _: error(403, "Forbidden")] * 2
    second = fetch("sst", source, NEEDS, tmp_path, TODAY)
    assert second.problem is None and not set(first) & set(second.files)
    assert max(reduced(second.files, DATELINE, variable="sst")) == "2021-02"

    services.outage = error(403, "Forbidden")
    neither = fetch("sst", source, NEEDS, tmp_path, TODAY)
    assert neither.files == second.files and neither.problem.count("HTTP 403") == 2


def test_a_probe_tries_both_hosts(services, product):
    services.psl["sst.nc"] = services.psl["sea/sst.{year}.nc"]
    fallback = psl(services, dataset="sst.nc").model_dump(include={"service", "url", "dataset"})
    assert re.search("HTTP 404.*up to 2021-01-01", probe("sst", erddap(services, dataset="gone", fallback=fallback)))


def test_a_dataset_that_moved_is_followed(services, product, tmp_path):
    services.erddap["moved"] = product
    services.faults.append(lambda _: Reply(status=302, headers={"Location": "/erddap/info/moved/index.csv"}))
    assert fetch("sst", erddap(services), NEEDS, tmp_path, TODAY).problem is None
    assert "moved" in services.requests[1]


def test_a_year_missing_from_the_middle_is_a_problem_not_a_gap(services, product, tmp_path):
    services.spoil = "2020.nc"
    services.faults.append(lambda _: Reply(status=404))
    assert "sst.2020.nc: HTTP 404" in fetch("sst", psl(services), NEEDS, tmp_path, TODAY).problem


@pytest.mark.parametrize(
    ("keys", "needs", "cause"),
    [
        ({"dataset": "nowhere"}, {}, "Currently unknown datasetID=nowhere"),
        ({"variable": "temp"}, {}, "no variable 'temp'; it has sst"),
        ({"depths_m": [100]}, {}, "depths_m asks for 100 m"),
        ({}, {"first_day": date(2021, 2, 1)}, "ends on 2021-01-16"),
        ({}, {"grids": [Grid.over((70, 80), (0, 10), 5)]}, "does not reach"),
    ],
)
def test_what_the_service_lacks_is_named_before_any_download(services, product, tmp_path, keys, needs, cause):
    assert cause in fetch("sst", erddap(services, **keys), replace(NEEDS, **needs), tmp_path, TODAY).problem
    assert not downloads(services)


def test_too_much_in_all_is_refused_before_any_download(services, product, tmp_path, monkeypatch):
    monkeypatch.setattr(gridded, "MOST_BYTES_IN_ALL", 10_000)
    assert "the limit is" in fetch("sst", erddap(services), NEEDS, tmp_path, TODAY).problem
    assert not downloads(services)


def test_files_of_an_abandoned_box_are_not_served_and_go_after_ninety_days(services, product, tmp_path):
    old, moved = fetch("sst", erddap(services), NEEDS, tmp_path, TODAY).files, replace(NEEDS, grids=[GREENWICH])
    assert not set(old) & set(fetch("sst", erddap(services), moved, tmp_path, date(2021, 6, 1)).files)
    assert all(file.exists() for file in old)
    fetch("sst", erddap(services), moved, tmp_path, date(2021, 7, 1))
    assert not any(file.exists() for file in old)


def test_requests_are_paced_and_retry_after_is_honoured(services, product, tmp_path, monkeypatch):
    clock, moments = [0.0], []
    monkeypatch.setenv("FISHCAST_PACE", "1")
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    services.faults += [lambda _: error(429, "Too Many Requests", **{"Retry-After": "90"})]
    services.faults += [lambda reply: moments.append(clock[0]) or reply] * 20
    assert fetch("sst", erddap(services), NEEDS, tmp_path, TODAY).problem is None
    assert moments[0] >= 90
    assert {later - earlier for earlier, later in pairwise(moments)} == {Erddap.seconds_apart}


@pytest.mark.parametrize("service", [erddap, psl])
def test_a_probe_reports_the_newest_step_and_does_not_retry(services, product, service, today):
    year = today.year - 1
    product.stamps = services.psl["sea/sst.{year}.nc"].stamps = months("2018-01", f"{year}-11")
    assert probe("sst", service(services)).endswith(f"sst up to {year}-11-01")
    assert len(services.requests) <= 2
    services.requests.clear()
    services.outage = error(503, "Service Unavailable")
    with pytest.raises(Refusal, match=r"^sst: http://127.* HTTP 503"):
        probe("sst", service(services))
    assert len(services.requests) == 1
