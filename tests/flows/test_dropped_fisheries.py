"""A fishery is served while a project file names it."""

from dataclasses import replace

import pytest

from flows.cli.status import print_status
from warehouse.errors import Refusal
from warehouse.exports.selection import chosen_forecasts
from warehouse.store.reading import published

SERVED = "SELECT DISTINCT fishery FROM latest_forecasts"


def test_a_dropped_fishery_is_served_nowhere_and_returns_with_its_archive(site, capsys):
    site.edit("[fishery.albacore]", "[fishery.first_name]")
    site.run()
    queries = [f"FROM {table} WHERE fishery = 'first_name' ORDER BY ALL" for table in ("forecasts", "latest_forecasts")]
    archive, latest = map(site.rows, queries)

    site.edit("[fishery.first_name]", "[fishery.second_name]")
    site.run()
    assert "first_name is in no project file" in capsys.readouterr().err
    assert site.rows(SERVED) == [("second_name",)]
    assert site.rows(queries[0]) == archive
    print_status(site.home)
    for text in (capsys.readouterr().out, site.home.report.read_text("utf-8")):
        assert "second_name" in text and "first_name" not in text
    with published(site.home) as db:
        assert [each.fishery for each in chosen_forecasts(db, [], None)] == ["second_name"]
        with pytest.raises(Refusal, match="no fishery 'first_name'"):
            chosen_forecasts(db, ["first_name"], None)

    site.edit("[fishery.second_name]", "[fishery.first_name]")
    site.ingest()
    assert site.rows("FROM latest_forecasts ORDER BY ALL") == latest != []


def test_project_files_that_share_a_home_keep_each_others_fisheries_while_they_exist(site):
    other = replace(site, config=site.config.with_name("other.toml"))
    other.config.write_text(site.config.read_text().replace("[fishery.albacore]", "[fishery.other]"))
    site.run()
    other.ingest()
    assert site.rows(SERVED) == [("albacore",)]
    site.config.unlink()
    other.ingest()
    assert (site.rows(SERVED), site.rows("FROM dropped_fisheries")) == ([], [("albacore",)])


def test_a_run_without_the_ensemble_says_that_it_serves_nothing(site, capsys):
    site.run(models=["persistence"])
    assert "albacore: nothing new is served" in capsys.readouterr().err
    assert site.rows(SERVED) == []
