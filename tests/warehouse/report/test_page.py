import re
import subprocess
import sys
from datetime import date

import pytest

from tests.warehouse.handmade import FIJI, ISSUED, add_forecast, add_notice, add_skill, filling, project_of
from warehouse.home import Home
from warehouse.report import maps
from warehouse.report.page import write_report
from warehouse.store.opening import opened
from warehouse.store.publish import publish
from warehouse.store.reading import published

PROJECT = project_of({"albacore": FIJI})


def words(folder):
    """The page as a mail program shows it, with no scripts."""
    home = Home(folder)
    with published(home) as db:
        write_report(db, home.report)
    page = re.sub(r"<(script|style).*?</\1>", "", home.report.read_text(encoding="utf-8"), flags=re.DOTALL)
    page = re.sub(r"<(p|b)\b[^>]* hidden ?>.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def test_a_first_run_that_failed_leaves_a_notice(tmp_path):
    with opened(Home(tmp_path)) as db:
        add_notice(db, "albacore", "error")
        publish(db, Home(tmp_path))
    text = words(tmp_path)
    assert "The albacore forecast could not be updated on 1 Jan 2019: the work failed." in text
    assert "There are no forecasts yet" in text


@pytest.mark.parametrize(
    ("cause", "said"),
    [
        ("late data", "2 Jan 2019: its catch or ocean data was too old. This is the last good one, issued Jan 2019."),
        ("project file", "settings have a mistake"),
        ("interrupted", "cut short"),
        ("partial", "without one of its models"),
    ],
)
def test_a_notice_speaks_to_a_skipper_above_the_last_good_forecast(tmp_path, cause, said):
    with filling(tmp_path, PROJECT) as db:
        add_forecast(db, PROJECT, "albacore")
        add_notice(db, "albacore", cause, "/srv/logs.csv: no such file")
    text = words(tmp_path)
    assert text.count(said) == 1
    assert "logs.csv" not in text
    assert "27.5°S 177.5°W 29.8 14.9–59.5" in text


def test_a_snapshot_from_before_notices_still_makes_a_page(tmp_path):
    with filling(tmp_path, PROJECT) as db:
        add_forecast(db, PROJECT, "albacore")
        db.execute("DROP TABLE notices")
    assert "Top grounds" in words(tmp_path)


@pytest.mark.parametrize(
    ("months", "said"),
    [([7], "Jul"), ([7, 8, 9], "Jul to Sep"), ([1, 2, 6, 11, 12], "Jun, Nov to Feb"), ([*range(1, 13)], "all year")],
)
def test_a_closures_months_are_given_as_runs(months, said):
    assert maps.in_words(months) == said


def test_each_lead_says_how_far_to_trust_it(tmp_path):
    with filling(tmp_path, PROJECT) as db:
        add_forecast(db, PROJECT, "albacore", age=19)
        add_skill(db, "albacore", 1, 0.2)
        add_skill(db, "albacore", 2, -0.02, catch_delay=18)
    first, second, third = words(tmp_path).split("Top grounds for")[1:]
    assert "gave 40% more than the fleet caught where it really went (likely +34% to +46%)." in first[:250]
    assert "1% less than the grounds that are usually best for the season (likely −7% to +5%, so not a clear" in second
    assert "better than climatology" in first
    assert "20% below" in first
    assert "--catch-delay 18" in first
    assert "not clearly better" in second
    assert "2% above" in second
    assert "--catch-delay" not in second
    assert "Lead 3 has no track record" in third


@pytest.mark.parametrize(
    ("is_simulated", "issued", "notices"),
    [
        (True, ISSUED, ["Simulated data"]),
        (False, ISSUED, ["Every period of this forecast is over"]),
        (False, date(2190, 1, 1), []),
    ],
)
def test_simulated_and_outdated_forecasts_are_marked(tmp_path, is_simulated, issued, notices):
    with filling(tmp_path, PROJECT, is_simulated) as db:
        add_forecast(db, PROJECT, "albacore", issued, age=12 * (issued.year - 2019) + issued.month)
    text = words(tmp_path)
    assert "Top grounds" in text
    assert re.findall("Simulated data|Every period of this forecast is over", text) == notices


def test_later_leads_of_a_huge_grid_get_tables_but_no_map(tmp_path, monkeypatch):
    monkeypatch.setattr(maps, "MOST_MAPPED", 32)
    with filling(tmp_path, PROJECT) as db:
        add_forecast(db, PROJECT, "albacore")
    text = words(tmp_path)
    assert re.findall(r"Lead (\d) has no map", text) == ["3"]
    assert text.count("Top grounds for") == 3


def test_three_fine_grids_make_a_small_page_with_no_heavy_import(tmp_path):
    project = project_of({name: {"lat": (-10, 10), "lon": (140, -150), "cell_degrees": 1} for name in "abc"})
    with filling(tmp_path, project) as db:
        for name in project.fishery:
            add_forecast(db, project, name, leads=6)
    command = [sys.executable, "-X", "importtime", "-c", "from flows.cli.main import main; main()"]
    done = subprocess.run([*command, "--home", tmp_path, "report"], capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "jinja2" in imported
    assert not imported & {"bokeh.models", "pandas", "polars", "prefect"}
    assert 2e6 < Home(tmp_path).report.stat().st_size < 3.5e6
