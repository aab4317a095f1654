import re
import tomllib
from pathlib import Path

import pytest

from tests.warehouse.sources.catch.logbooks import HEADER, ROWS, SUMS, Warehouse, refusal, sums, write
from warehouse.sources.catch import query

JULY = ("2019-07", -12.5, 172.5)
JOIN = """
    SELECT date, lat, lon, hooks, coalesce(alb, 0) AS alb
    FROM hauls LEFT JOIN (SELECT haul, sum(n::DOUBLE) AS alb FROM "the catch" GROUP BY haul) USING (haul)"""


def test_a_query_sees_text_under_the_header_and_may_give_numbers(tmp_path):
    rows = [row.replace(",-", ",", 1).replace(",", ";") for row in ROWS]
    path = write(
        tmp_path, ["", *rows], header="Export of 2019\n" + HEADER.replace(",", " ;").replace("lat", '"Deg.\nS"')
    )
    assert sums(path, query='SELECT *, -"Deg. S"::DOUBLE AS lat FROM rows') == SUMS


def joined(folder):
    return Warehouse(path={"hauls": f"{folder}/hauls*.csv", "the catch": f"{folder}/catch*.csv"}, query=JOIN)


def hauls(folder, name, *numbers):
    return write(folder, [f"{n},2019-07-0{n},-12,172,1000" for n in numbers], name, "haul,date,lat,lon,hooks")


def test_joined_tables_count_repeats_once_and_lose_nothing_when_files_go_or_are_cut(tmp_path):
    files = [hauls(tmp_path, "hauls1.csv", 1, 2), hauls(tmp_path, "hauls2.csv", 2, 3)]
    files.append(write(tmp_path, ["1,5", "1,5", "3,7"], "catch1.csv", "haul,n"))
    warehouse = joined(tmp_path).ingest(*files)
    assert warehouse.sums == {JULY: (3, 17)}
    write(tmp_path, ["1,5", "1,5"], "catch1.csv", "haul,n")
    assert warehouse.ingest(*files).sums == {JULY: (3, 17)}
    assert warehouse.ingest(*files[:2]).staged is None
    newest = hauls(tmp_path, "hauls3.csv", 4), write(tmp_path, ["4,1"], "catch3.csv", "haul,n")
    assert warehouse.ingest(*newest).sums == {JULY: (4, 18)}


@pytest.mark.parametrize(
    "text",
    [
        "FROM read_csv('{other}')",
        "FROM '{other}'",
        "FROM read_text('{other}')",
        "FROM glob('{folder}/*')",
        "FROM query('FROM read_csv(''{other}'')')",
        "COPY rows TO '{folder}/out.csv'",
        "ATTACH '{folder}/out.duckdb'",
        "SET enable_external_access = true; FROM '{other}'",
        "FROM result",
    ],
)
def test_a_query_reaches_nothing_but_its_own_tables(tmp_path, text):
    other = write(tmp_path, name="other.csv")
    text = text.format(other=other, folder=tmp_path) + " -- date lat lon"
    assert re.search(
        "only the source's own files|must be one SELECT|does not exist", refusal(write(tmp_path), query=text)
    )
    assert {path.name for path in tmp_path.iterdir()} == {"log.csv", "other.csv"}


def test_a_query_can_load_no_extension_and_so_has_no_network(tmp_path):
    names = ("enable_external_access", "autoload_known_extensions", "autoinstall_known_extensions")
    is_closed = " AND ".join(f"NOT current_setting('{name}')" for name in names)
    assert sums(write(tmp_path), query=f"FROM rows WHERE {is_closed} AND current_setting('lock_configuration')") == SUMS


def test_a_failed_query_is_explained_without_the_logbooks_values(tmp_path):
    path = write(tmp_path)
    assert '"latt" not found' in refusal(path, query="SELECT latt FROM rows")
    for text in ("SELECT vessel::DOUBLE FROM rows", "SELECT error(vessel) FROM rows"):
        assert "`query` failed" in (message := refusal(path, query=text))
        assert "Aïda" not in message
    assert "two columns named `lat`" in refusal(path, query="SELECT *, lat FROM rows")


def test_a_query_without_end_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(query, "MOST_ROWS", 1000)
    assert "the limit is 1,000" in refusal(write(tmp_path), query="SELECT rows.* FROM rows, range(1000000000)")
    monkeypatch.setattr(query, "MOST_SECONDS", 0.2)
    assert "it took over" in refusal(write(tmp_path), query="SELECT sum(hash(range)) FROM range(10000000000000)")


def test_the_manuals_recipe_for_iotc(tmp_path):
    manual = (Path(__file__).parents[4] / "docs" / "catch-files.md").read_text("utf-8")
    keys = tomllib.loads(re.search(r"```toml\n(\[catch.iotc\].*?)```", manual, re.S)[1])["catch"]["iotc"]
    keys["path"] = {table: str(tmp_path / Path(pattern).name) for table, pattern in keys["path"].items()}
    stratum = "YEAR,MONTH_START,MONTH_END,FISHING_GROUND_CODE,FLEET_CODE,FISHERY_CODE,GEAR_CODE,SCHOOL_TYPE_CODE"
    one, other, quarter = "2019,7,7,6210070,A,LLD,LL,", "2019,7,7,6210070,B,LLD,LL,UNCL", "2019,7,9,6210070,A,LLD,LL,"
    effort = [f"{one},3000,HOOKS", f"{one},2,DAYS", f"{other},1000,HOOKS", f"{quarter},9000,HOOKS"]
    effort.append(f"{one.replace(',A,', ',C,')},5000,HOOKS")
    catch = [f"{one},YFT,20,NO", f"{one},YFT,1,NO", f"{one},YFT,0.8,MT", f"{other},BET,4,NO", f"{quarter},YFT,50,NO"]
    catch.append(f"{one.replace(',A,', ',C,')},YFT,3.5,MT")
    files = (
        write(tmp_path, effort, "IOTC-DATASETS-2025-EF-all.csv", f"{stratum},EFFORT,EFFORT_UNIT_CODE"),
        write(tmp_path, catch, "IOTC-DATASETS-2025-CA-all.csv", f"{stratum},SPECIES_CODE,CATCH,CATCH_UNIT_CODE"),
    )
    assert sums(*files, fishery={"species": "YFT"}, **keys) == {("2019-07", -12.5, 72.5): (4, 21)}
