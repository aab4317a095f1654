"""A notice belongs to a fishery whose forecast was due and was not made, and lasts until it is."""

import shutil
import stat
from pathlib import Path

import pytest

from flows import monthly
from flows.cli.status import print_status
from flows.runtime.failures import RunFailed
from tests.flows import small_fleet
from tests.flows.site import Site
from warehouse.errors import Refusal

NOTICES = "SELECT fishery, cause FROM notices ORDER BY ALL"
LAST_RUN = "SELECT status, message FROM runs ORDER BY started_at DESC LIMIT 1"


@pytest.fixture
def fleet(tmp_path, in_process):
    return small_fleet.site_in(tmp_path)


def alarms(site):
    return site.home.report.read_text().count("forecast could not be updated")


def test_a_notice_outlasts_all_but_its_own_fisherys_next_forecast(fleet, capsys):
    fleet.run(fisheries=["tuna"])
    with pytest.raises(RunFailed):
        fleet.run("2025-06", fisheries=["tuna"])
    fleet.run(period="8day")
    fleet.run(fisheries=["tuna"], models=["climatology"])
    fleet.ingest()
    assert (fleet.rows(NOTICES), alarms(fleet)) == ([("tuna", "late data")], 1)
    print_status(fleet.home)
    assert "late data" in capsys.readouterr().out

    fleet.run(fisheries=["tuna"])
    assert (fleet.rows(NOTICES), alarms(fleet)) == ([], 0)


def test_typing_mistakes_and_old_issues_leave_no_notice(fleet):
    fleet.run(fisheries=["tuna"])
    for mistake in (
        {"fisheries": ["tuna", "tunna"]},
        {"fisheries": ["tunna"], "period": "8day"},
        {"models": ["ensemble", "krigging"]},
        {"issue": "07/2024"},
        {"issue": "2190-01"},
        {"issue": "1990-01", "fisheries": ["tuna"]},
    ):
        with pytest.raises(RunFailed):
            fleet.run(**mistake)
        assert (fleet.rows(NOTICES), alarms(fleet)) == ([], 0), mistake


def test_a_run_that_fails_on_the_project_file_is_recorded_for_the_fisheries_it_was_for(fleet, fishcast):
    fleet.ingest()
    fleet.edit("cell_degrees", "cell_degree")
    with pytest.raises(Refusal, match="did you mean 'cell_degrees'"):
        fleet.run(period="8day")
    ((status, message),) = fleet.rows(LAST_RUN)
    assert (status, "cell_degree: unknown key" in message) == ("failed", True)
    assert (fleet.rows(NOTICES), alarms(fleet)) == ([("weekly", "project file")], 1)

    fleet.config.write_text("[not toml")
    assert "not valid TOML" in fishcast(*fleet.options, "run", status=1).stderr
    assert (fleet.value("SELECT count(*) FROM runs"), alarms(fleet)) == (3, 2)
    assert not fleet.home.published.stat().st_mode & stat.S_IROTH


def test_a_bad_project_file_leaves_public_catch_readable_and_makes_no_home(site):
    good = site.config.read_text()
    site.config.unlink()
    with pytest.raises(Refusal, match="no such file"):
        site.run()
    assert not site.home.folder.exists()

    site.config.write_text(good)
    site.ingest()
    site.config.unlink()
    with pytest.raises(Refusal, match="no such file"):
        site.run()
    assert site.rows(NOTICES) == [("albacore", "project file")]
    assert site.home.published.stat().st_mode & stat.S_IROTH


def test_a_run_that_is_cut_short_leaves_notices_and_a_fishery_that_leaves_takes_its_own(fleet, monkeypatch):
    def killed(*_, **__):
        raise SystemExit

    monkeypatch.setattr(monthly, "forecast_fishery", killed)
    with pytest.raises(SystemExit):
        fleet.run()
    fleet.keep_only("tuna")
    fleet.ingest()
    assert fleet.rows(NOTICES) == [("tuna", "interrupted")]


def test_project_files_that_share_a_home_keep_to_their_own_notices(fleet):
    other = Site(Path(shutil.copy(fleet.config, fleet.config.with_name("other.toml"))), fleet.home)
    fleet.keep_only("tuna")
    other.keep_only("weekly")
    fleet.ingest()
    other.ingest()
    fleet.config.write_text("[not toml")
    with pytest.raises(Refusal, match="not valid TOML"):
        fleet.run()
    other.ingest()
    assert fleet.rows(NOTICES) == [("tuna", "project file")]
