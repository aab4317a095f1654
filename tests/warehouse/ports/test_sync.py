from unittest import mock

import pytest

from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI
from warehouse.config.port import Port
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.ports import routes
from warehouse.ports.sync import sync_ports
from warehouse.store.database import select
from warehouse.store.opening import opened

SUVA, APIA = Port(lat=-18.13, lon=178.42), Port(lat=-13.83, lon=188.24)
PROJECT = handmade.project_of({"albacore": FIJI})


@pytest.fixture
def db(tmp_path):
    with handmade.filling(tmp_path, PROJECT) as db:
        yield db


def test_routes_are_sought_only_for_a_new_port_or_grid(db):
    def searches(**ports):
        with mock.patch.object(routes, "distances_by_sea", wraps=routes.distances_by_sea) as search:
            sync_ports(db, ports)
        assert select(db, "sea_distances").height == len(ports) * select(db, "cells").height
        return search.call_count

    assert [searches(home=SUVA), searches(home=SUVA), searches(home=SUVA, away=APIA)] == [1, 0, 1]
    assert searches(home=APIA) == 1
    assert select(db, "ports").rows() == [("home", -13.83, -171.76)]
    handmade.add_fishery(db, handmade.project_of({"north": FIJI | {"lat": (-10, -5)}}), "north", is_simulated=False)
    assert [searches(home=APIA), searches(home=APIA), searches()] == [1, 0, 0]


def test_a_port_far_inland_is_refused(db):
    with pytest.raises(Refusal, match=r"port\.seattle lies .* inland; lat is negative in the south"):
        sync_ports(db, {"seattle": Port(lat=47.6, lon=122.3)})


def test_a_port_may_come_before_any_fishery(tmp_path):
    with opened(Home(tmp_path)) as db:
        sync_ports(db, {"suva": SUVA})
        assert select(db, "ports").height == 1


def test_a_sea_that_cannot_be_reached_has_no_distances(tmp_path):
    project = handmade.project_of({"black_sea": {"lat": (42, 44), "lon": (30, 34), "cell_degrees": 2}})
    with handmade.filling(tmp_path, project) as db:
        sync_ports(db, {"piraeus": Port(lat=37.94, lon=23.63), "varna": Port(lat=43.2, lon=27.92)})
        assert select(db, "sea_distances")["port"].to_list() == ["varna", "varna"]
