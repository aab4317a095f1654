import pkgutil
import re
from pathlib import Path

import pytest

from warehouse.config.project import load_project
from warehouse.config.section import is_url
from warehouse.errors import Refusal
from warehouse.presets.presets import PRESETS, preset_text
from warehouse.services.registry import SERVICES
from warehouse.services.service import Service


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_a_project_over_services_that_need_no_account(name, tmp_path):
    (tmp_path / "fishcast.toml").write_text(preset_text(name), encoding="utf-8")
    sources = load_project(tmp_path / "fishcast.toml").sources_of(name)
    local = [key for key, source in sources.items() if source.path and not is_url(source.path)]
    assert local == (["catch.logbook"] if name == "squid" else [])
    for source in (source for key, source in sources.items() if key not in local):
        assert getattr(source, "service", None) != "copernicus"
        assert 0 < source.delay_months < source.max_age_months


def test_the_scheduled_run_finds_psls_monthly_data_as_late_as_a_backtest_does(tmp_path):
    (tmp_path / "fishcast.toml").write_text(preset_text("bigeye"), encoding="utf-8")
    ocean = load_project(tmp_path / "fishcast.toml").ocean
    schedule = (Path(__file__).parents[3] / "prefect.yaml").read_text(encoding="utf-8")
    day = int(re.search(r'cron: "0 6 (\d+) ', schedule)[1])
    assert f"on the {day}th" in schedule and f"on the {day}th" in preset_text("bigeye")
    for name, out_by in {"sst": 9, "ssh": 17, "temperature": 17, "salinity": 17}.items():
        assert ocean[name].delay_months == (1 if day <= out_by else 0)


def test_a_mistyped_preset_is_mended():
    with pytest.raises(Refusal, match="albacore"):
        preset_text("albacor")


@pytest.mark.parametrize("name", SERVICES)
def test_every_registered_service_is_complete(name):
    service = pkgutil.resolve_name(SERVICES[name])
    assert issubclass(service, Service) and not service.__abstractmethods__
