import pkgutil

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


def test_a_mistyped_preset_is_mended():
    with pytest.raises(Refusal, match="albacore"):
        preset_text("albacor")


@pytest.mark.parametrize("name", SERVICES)
def test_every_registered_service_is_complete(name):
    service = pkgutil.resolve_name(SERVICES[name])
    assert issubclass(service, Service) and not service.__abstractmethods__
