"""What an operator sees of a run: names, artifacts, events and the Data Docs."""

import re
from datetime import date

import duckdb
import pytest
from markdown_it import MarkdownIt

from flows.monitoring.artifacts import markdown_tables
from flows.monitoring.events import LOST_SKILL
from flows.runtime.failures import RunFailed
from tests.flows.processes import Api, until

MARKUP = "a|b ![x](http://example.org/x.png) <img src=x> **c** `d` &amp; \\"
ROOM_AT_1280 = 584  # a wider table overprints the UI's side panel
LAST_RUN = "SELECT arg_max(run_id, started_at) FROM runs"


@pytest.fixture
def api(prefect_environment):
    return Api(prefect_environment["PREFECT_API_URL"])


def artifacts_of(api, run_id):
    return {artifact["key"]: artifact["data"] for artifact in api.of_run("artifacts", run_id)}


def least_width(markdown):
    """Of its widest table in the UI, in pixels, which breaks lines only at spaces and hyphens."""
    tables = [[line.split("|")[1:-1] for line in part.splitlines()] for part in markdown.split("\n\n")]
    return max(
        sum(16 + 7.5 * max(map(len, re.split("[ -]", " ".join(column)))) for column in zip(*table, strict=True))
        for table in tables
    )


def pages(site):
    return {re.sub(r"-\w{6}$", "", path.stem): path.read_text() for path in site.home.data_docs.glob("*.html")}


def test_a_run_names_its_work_and_shows_its_results(site, api):
    site.backtest("2024-01", "2024-06", models=["persistence"])
    site.run()
    run_id = site.value(LAST_RUN)
    assert api.flow_runs(id=run_id, name="run albacore · 2024-07")
    wanted = {f"{task} for albacore, issue 2024-07" for task in ("kriging", "check kriging", "ensemble")}
    until(lambda: wanted <= {task["name"] for task in api.of_run("task_runs", run_id)})

    shown = artifacts_of(api, run_id)
    ((lat, lon),) = site.rows("SELECT lat, lon FROM latest_forecasts WHERE lead = 1 AND rank = 1")
    assert shown["top-grounds"].startswith("### albacore from 2024-07-01, issued 2024-07-01, in fish per 1000 hooks")
    assert f"| 1 | {lat} | {lon} |" in shown["top-grounds"]
    assert "| ocean.chl | 2024-05-01 | 2 | 1 | 13 | as usual |" in shown["input-freshness"]
    assert "| forecasts.ensemble | passed |" in shown["check-results"]
    assert "| kriging | trained on cpu in " in shown["training-scores"]
    skill = site.value("SELECT round(skill, 3) FROM skill WHERE (model, kind, lead) = ('persistence', 'backtest', 1)")
    assert f"| 1 | 6 | {skill:g} |" in shown["skill"].partition("persistence, backtest, catch 12 months late")[2]
    assert {key: width for key, markdown in shown.items() if (width := least_width(markdown)) > ROOM_AT_1280} == {}


def test_a_failure_names_its_cause_everywhere_and_leaves_the_other_pages(site, api):
    site.run(models=["climatology"])
    before = pages(site)
    with pytest.raises(RunFailed):
        site.run("2026-01", models=["climatology"])
    run_id, cause = site.value(LAST_RUN), "ocean.sst ends with 2024-06-01"

    (flow_run,) = api.flow_runs(id=run_id, state_type="FAILED")
    assert cause in flow_run["state"]["message"]
    (failed,) = until(lambda: api.events("fishcast.run.failed", f"prefect.flow-run.{run_id}"))
    assert failed["payload"]["message"].startswith(f"albacore: freshness: {cause}")
    stale = until(lambda: api.events("fishcast.inputs.stale", "fishcast.fishery.albacore"))
    assert any(cause in event["payload"]["message"] for event in stale)
    logs = until(lambda: api.post("logs/filter", {"logs": {"flow_run_id": {"any_": [run_id]}, "level": {"ge_": 40}}}))
    assert not any("Traceback" in log["message"] for log in logs)

    shown = artifacts_of(api, run_id)
    assert "| freshness | FAILED |" in shown["check-results"]
    assert "| ocean.sst | 2024-06-01 | 19 | 0 | 12 | LATE |" in shown["input-freshness"]
    after = pages(site)
    assert cause in after["albacore-freshness"]
    assert after["index"].count("refused") == 1
    assert after["albacore-ocean-sst"] == before["albacore-ocean-sst"]
    assert after["index"].count("<a href") == len(after) - 1


def test_live_forecasts_that_lose_to_climatology_are_announced(site, api):
    """Live forecasts take months to score, so a backtest's rows stand in for them, made far too high."""
    site.edit("[fishery.albacore]", "[fishery.unlucky]")
    site.backtest("2023-07", "2024-06", models=["persistence"])
    with duckdb.connect(site.home.warehouse) as db:
        db.execute("UPDATE skill SET kind = 'live', model = 'ensemble' WHERE model = 'persistence'")
        db.execute("UPDATE skill SET skill = CASE WHEN lead <= 2 THEN -0.5 ELSE 0.1 END")
        db.execute("UPDATE skill SET skill_low = NULL WHERE lead = 1")
        assert not db.execute(LOST_SKILL, [["another"]]).fetchall()
    site.run(models=["climatology"])
    (event,) = until(lambda: api.events("fishcast.skill.below-climatology", "fishcast.fishery.unlucky"))
    assert event["payload"]["message"].endswith("climatology at lead 2 (skill -0.50 over 12 periods)")


def test_the_data_docs_keep_names_as_text_and_load_nothing(site):
    site.edit("[fishery.albacore]", f"[fishery.'../{MARKUP}']")
    site.ingest()
    assert len(pages(site)) == 7
    for page in pages(site).values():
        assert "&lt;img src=x&gt;" in page
        assert not re.search(r"<(script|img|link|iframe)\b|url\(|@import|href=\"\w+:", page)
    assert any("each cell has one row per period" in page for page in pages(site).values())


def test_text_stays_text_in_an_artifact():
    rows = [[MARKUP, f"{MARKUP}\n#", date(2024, 7, 1)]]
    html = MarkdownIt().enable("table").render(markdown_tables(["title", "name", "day"], rows))
    escaped = MARKUP.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert re.findall(r"<(?:h3|td)>(.*)</", html) == [escaped, f"{escaped} #", "2024-07-01"]


def test_a_retry_from_the_ui_is_a_run_of_its_own(site):
    from flows.ingest import ingest_flow

    site.edit("data/sst.nc", "data/missing.nc")
    with pytest.raises(RunFailed):
        ingest_flow.with_options(retries=1)(str(site.config), str(site.home.folder))
    assert site.rows("SELECT count(*), count(DISTINCT run_id) FROM runs") == [(2, 2)]


def test_the_data_docs_name_a_refused_file_without_its_folder(site):
    site.edit('path = "data/sst.nc"', 'path = "data/sst.nc"\nunits = "K"')
    with pytest.raises(RunFailed):
        site.ingest()
    assert "sst.nc, " in (text := "".join(pages(site).values()))
    assert str(site.data) not in text
