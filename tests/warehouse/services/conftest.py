from contextlib import closing

import pytest

from tests.warehouse.services.stand_ins import Services


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setenv("FISHCAST_PACE", "0")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with closing(Services()) as running:
        yield running
