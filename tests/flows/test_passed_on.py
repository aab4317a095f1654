"""The report, the artifacts and the Data Docs may be sent to anyone, even after a run that went wrong."""

import re

import pytest

from flows.outcome import RunFailed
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
