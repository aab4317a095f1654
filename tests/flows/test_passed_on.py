"""The report, the artifacts and the Data Docs may be sent to anyone, even after a run that went wrong."""

import json
import re
import stat
from datetime import date

import polars as pl
import pytest

from flows.runtime.failures import RunFailed
from models.registry import MODELS
from tests.flows import small_fleet
from tests.flows.processes import Api

LONE_SET = "2024-06-30,-27.5,179.5,17,29,Moana\n"  # alone in its cell, and with more fish than hooks
LONE_FIGURES = r"\b(1,?705\.?[89]\d*|1,?706)\b|lat -27\.5"


@pytest.fixture
def fleet(tmp_path, in_process):
    site = small_fleet.site_in(tmp_path)
    site.keep_only("tuna")
    return site


@pytest.fixture
def passed_on(fleet, prefect_environment):
    def passed_on():
        api, runs = Api(prefect_environment["PREFECT_API_URL"]), fleet.rows("SELECT run_id FROM runs")
        artifacts = [
            f"{each['description']} {each['data']}" for (run,) in runs for each in api.of_run("artifacts", run)
        ]
        report = re.sub(r"<script>.*?</script>", "", fleet.home.report.read_text(), flags=re.DOTALL)
        texts = {
            "artifacts": " ".join(artifacts).replace("\\", ""),
            "report": re.sub(r'"land":\{.*?\}', "", report),
            "docs": " ".join(page.read_text() for page in fleet.home.data_docs.glob("*.html")),
        }
        secrets = "|".join([*small_fleet.BOATS, re.escape(fleet.config.parent.name), LONE_FIGURES])
        assert {name: re.findall(f".{{0,40}}(?:{secrets})", text, re.I) for name, text in texts.items()} == {
            name: [] for name in texts
        }
        return texts

    return passed_on


def test_a_warning_and_a_failed_model_name_no_file_vessel_or_set(fleet, passed_on, monkeypatch):
    def fails(*_):
        raise OSError(f"{fleet.config.parent}/logs/Vatuira.csv is gone")

    with (fleet.config.parent / "logs" / "Moana.csv").open("a") as log:
        log.write(LONE_SET)
    monkeypatch.setattr(MODELS["trees"], "fit", fails)
    with pytest.raises(RunFailed, match="is gone"):
        fleet.run()
    assert "Moana.csv" in fleet.value("SELECT message FROM checks WHERE expectation LIKE 'a cell has fewer fish%'")
    texts = passed_on()
    assert all("a cell has fewer fish than hooks" in text for text in texts.values())
    assert "without one of its models" in texts["report"]


def test_a_refused_logbook_is_named_only_to_the_operator(fleet, passed_on):
    fleet.run()
    days = "".join(f"2024-07-{day:02},-29.5,177.5,2000,30000,Moana\n" for day in range(1, 29))
    (fleet.config.parent / "logs" / "Moana July.csv").write_text(f"date,lat,lon,hooks,fish,vessel\n{days}")
    with pytest.raises(RunFailed, match="Moana July"):
        fleet.run("2024-08")
    assert "Moana July.csv" in fleet.value("SELECT message FROM notices")
    texts = passed_on()
    assert "could not be updated" in texts["report"]
    assert "FAILED" in texts["artifacts"]
    assert "the catch rate is not far above" in texts["docs"]


def test_one_boats_ground_has_figures_only_on_the_private_page(fleet, passed_on, fishcast):
    days = pl.date_range(date(2023, 1, 1), date(2024, 6, 30), "3d", eager=True)
    with (fleet.config.parent / "logs" / "Moana.csv").open("a") as log:
        log.writelines(f"{day},-27.5,179.5,2000,{90 + day.day},Moana\n" for day in days)
    fleet.run()
    assert fleet.rows("SELECT lat, lon FROM latest_forecasts WHERE rank = 1") == [(-27.5, 179.5)]
    texts = passed_on()
    assert "-27.5" not in texts["artifacts"]
    assert "27.5°S" not in texts["report"]
    assert "1 cell is withheld" in texts["report"]
    layer = json.loads(re.search(r'application/json">(.*?)</script>', fleet.home.report.read_text())[1])["map"]
    cells = pl.DataFrame(layer["layers"]["1"])
    told = {column.name for column in cells.filter(row=2, col=2) if column.count()}
    assert told == {"lead", "row", "col", "closed", "withheld"}
    assert sorted(cells["rank"].drop_nulls()) == [1, 2, 3, 4]

    assert "name another file" in fishcast(*fleet.options, "report", "--private", status=1).stderr
    fishcast(*fleet.options, "report", "--private", "--out", ours := fleet.config.with_name("ours.html"))
    assert "27.5°S 179.5°E" in ours.read_text()
    assert stat.S_IMODE(ours.stat().st_mode) == 0o600
