import io
import logging
import zipfile
from datetime import date

import pytest

from tests.warehouse.services.stand_ins import WEB_PAGE, Reply, Services, publish_wcpfc
from tests.warehouse.sources.ocean.netcdf import field, saved, series
from warehouse.config.catch import CatchSource
from warehouse.config.ocean import IndexSource, OceanSource
from warehouse.errors import Refusal
from warehouse.services import client
from warehouse.services.fetch import Needs, fetch, probe

ONI = b" SEAS  YR   TOTAL   ANOM\n  DJF 1950  25.01  -1.32\n  JFM 1950  25.36  -1.20\n"
LONGLINE = "WCPFC_L_PUBLIC_BY_YY_MM.zip"


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("catch.csv"), text)
    return buffer.getvalue()


def get(source, folder):
    return fetch("source", source, Needs([], 1, date(2000, 1, 1)), folder, date(2021, 3, 10))


def catch(url):
    return CatchSource(format="wcpfc", path=url)


@pytest.mark.parametrize("served", [ONI, Reply(ONI)], ids=["with an ETag", "with none"])
def test_a_file_is_replaced_only_when_it_changed(services, tmp_path, served):
    services.files["/oni.txt"] = served
    source = IndexSource(path=f"{services.url}/oni.txt")
    (file,) = get(source, tmp_path).files
    written = file.stat().st_mtime_ns
    assert get(source, tmp_path).files == [file] and file.stat().st_mtime_ns == written
    services.files["/oni.txt"] = ONI.replace(b"-1.32", b"-1.53")
    assert get(source, tmp_path).files == [file] and b"-1.53" in file.read_bytes()


def test_a_deleted_file_is_downloaded_again(services, tmp_path):
    services.files["/oni.txt"] = ONI
    source = IndexSource(path=f"{services.url}/oni.txt")
    get(source, tmp_path).files[0].unlink()
    assert get(source, tmp_path).files[0].read_bytes() == ONI


@pytest.mark.parametrize("name", ["oni.txt", "catch.zip"])
@pytest.mark.parametrize("bad", [WEB_PAGE, b"", b"Service unavailable", zipped("a,b\n" * 99)[:-30], Reply(status=503)])
def test_what_is_not_the_data_never_replaces_it(services, tmp_path, name, bad):
    url = f"{services.url}/{name}"
    source, good = (IndexSource(path=url), ONI) if name == "oni.txt" else (catch(url), zipped("good"))
    services.files[f"/{name}"] = good
    get(source, tmp_path)
    services.files[f"/{name}"] = bad
    fetched = get(source, tmp_path)
    assert fetched.problem.startswith(f"source: {url}: ") and ".part" not in fetched.problem
    assert [file.read_bytes() for file in fetched.files] == [good]


def test_wcpfcs_current_release_is_found_among_numbered_links(services, tmp_path):
    source, other = catch(f"{services.url}/page#{LONGLINE}"), LONGLINE.replace(".zip", "_FLAG.zip")
    publish_wcpfc(services, "/page", "2025-12", {other: zipped("by flag"), LONGLINE: zipped("2024")})
    (file,) = get(source, tmp_path).files
    assert (file.name, file.read_bytes()) == (LONGLINE, zipped("2024"))
    services.requests.clear()
    get(source, tmp_path)
    assert "/media/819" not in services.requests
    publish_wcpfc(services, "/page", "2026-12", {LONGLINE: zipped("2025"), other: zipped("by flag")})
    assert get(source, tmp_path).files == [file] and file.read_bytes() == zipped("2025")
    assert "/media/819 answers" in probe("source", source)
    publish_wcpfc(services, "/page", "2027-12", {other: zipped("by flag")})
    fetched = get(source, tmp_path)
    assert f"no link there leads to {LONGLINE}" in fetched.problem and fetched.files == [file]


def test_the_newest_of_the_links_that_name_the_file_is_taken(services, tmp_path):
    paths = [f"/2025-12/{LONGLINE}", f"/2026-04/{LONGLINE}", "/2026-09/WCPFC_L_PUBLIC_BY_YY_MM_FLAG.zip"]
    services.files = {path: zipped(path) for path in paths}
    services.files["/page"] = "".join(f'<a href="{path}">data</a>' for path in paths).encode()
    assert get(catch(f"{services.url}/page#{LONGLINE}"), tmp_path).files[0].read_bytes() == zipped(paths[1])


def test_a_name_that_the_server_gives_stays_in_the_folder(services, tmp_path):
    services.files["/media/1"] = Reply(
        zipped("x"), headers={"Content-Disposition": 'attachment; filename="../a b.zip"'}
    )
    (file,) = get(catch(f"{services.url}/media/1"), tmp_path).files
    assert (file.name, file.parent.parent) == ("a_b.zip", tmp_path)


def test_a_netcdf_file_comes_by_url(services, tmp_path):
    services.files["/sst.nc"] = saved(tmp_path, field())[0].read_bytes()
    fetched = get(OceanSource(path=f"{services.url}/sst.nc", variable="v"), tmp_path / "downloads")
    assert series(fetched.files) == {"2020-01": 1, "2020-02": 2}


def test_credentials_in_a_url_reach_no_message_or_log(services, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    source = catch(f"{services.url}/missing.zip?token=hush".replace("//", "//me:hush@"))
    with pytest.raises(Refusal, match="HTTP 404") as refusal:
        probe("source", source)
    assert "hush" not in f"{refusal.value} {get(source, tmp_path).problem} {caplog.text}"


def test_a_server_that_is_gone_is_a_problem(services, tmp_path):
    gone = Services()
    gone.close()
    assert "no answer" in get(catch(f"{gone.url}/catch.zip"), tmp_path).problem


def test_a_probe_tells_a_page_from_a_file(services):
    publish_wcpfc(services, "/page", "2025-12", {})
    with pytest.raises(Refusal, match="add #FILENAME"):
        probe("source", catch(f"{services.url}/page"))


@pytest.mark.parametrize("length", [None, 10**12], ids=["unannounced", "announced"])
def test_a_download_past_the_limit_is_refused_at_once(services, tmp_path, length):
    services.files["/big"] = Reply(b"x" * 300_000, headers={"Content-Length": length})
    with client.Client() as http, pytest.raises(Refusal, match=r"limit of 0\.1 MB"):
        http.save(f"{services.url}/big", tmp_path / "big", print, most_bytes=100_000)
    assert len(services.requests) == 1
