import tomllib
from datetime import date

from warehouse.config.project import Project
from warehouse.home import Home
from warehouse.presets.presets import preset_text
from warehouse.services.cache import Cache
from warehouse.services.folders import clear_abandoned, folder_for


def test_only_a_removed_sources_downloads_go_and_only_after_ninety_days(tmp_path):
    project, home = Project.model_validate(tomllib.loads(preset_text("albacore"))), Home(tmp_path)
    kept, removed = (
        Cache(folder_for(project, home, "albacore", source), "request", date(2020, 1, 1)).folder
        for source in ("ocean.sst", "index.oni")
    )
    project = project.model_copy(update={"index": {}})
    clear_abandoned(project, home, date(2020, 3, 1))
    assert removed.exists()
    clear_abandoned(project, home, date(2020, 5, 1))
    assert (kept.exists(), removed.exists()) == (True, False)


def test_fisheries_share_a_services_downloads_if_they_ask_for_the_same(tmp_path):
    project = Project.model_validate(tomllib.loads(preset_text("albacore")))
    albacore = project.fishery["albacore"]
    others = {"bigeye": {"species": "BET"}, "later": {"start_year": albacore.start_year + 1}}
    project.fishery.update({name: albacore.model_copy(update=change) for name, change in others.items()})
    first, bigeye, later = (folder_for(project, Home(tmp_path), name, "ocean.sst") for name in project.fishery)
    assert first == bigeye != later
