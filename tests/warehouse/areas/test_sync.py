import json
import zipfile
from datetime import date

import numpy as np
import pyogrio
import pytest
import shapely
from pydantic import ValidationError
from pyproj import Transformer

from tests.warehouse.handmade import FIJI, add_forecast, area, feature, filling, project_of, square
from warehouse.areas import features
from warehouse.areas.sync import sync_areas
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.store.database import insert
from warehouse.store.opening import opened
from warehouse.store.reading import published

ONE_CELL = square(175, -20, 180, -15)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with opened(Home(tmp_path_factory.mktemp("home"))) as db:
        box = {"south": -30, "north": -10, "west": 170, "east": 190, "cell_degrees": 5}
        insert(db, "fisheries", [box], fishery="albacore")
        yield db


def shares(db, section):
    sync_areas(db, project_of({"albacore": FIJI}, {"mine": section}), "albacore")
    found = db.execute("SELECT zone, lat, lon, round(share, 9) FROM area_cells").fetchall()
    return {tuple(row[:3]): row[3] for row in found}


def test_a_shared_edge_is_no_overlap(db, tmp_path):
    assert shares(db, area(tmp_path / "a.json", "closure", feature(ONE_CELL))) == {("mine", -17.5, 177.5): 1}


def test_an_area_may_miss_one_fishery_if_it_reaches_another(db, tmp_path):
    section = area(tmp_path / "a.json", "closure", feature(square(175, 15, 180, 20)))
    sync_areas(db, project_of({"albacore": FIJI, "north": FIJI | {"lat": (10, 30)}}, {"mine": section}), "albacore")
    assert db.execute("FROM area_cells").fetchall() == []


def test_features_are_named_by_a_property_and_joined_by_name(db, tmp_path):
    west, east, other = square(175, -20, 178, -15), square(177, -20, 180, -15), square(-175, -30, -170, -27.5)
    named = feature(west, GEONAME="Fiji"), feature(east, GEONAME="Fiji"), feature(other, GEONAME="Tonga")
    section = area(tmp_path / "a.json", "zone", *named, name_property="geoname")
    assert shares(db, section) == {("Fiji", -17.5, 177.5): 1, ("Tonga", -27.5, -172.5): 0.5}
    assert shares(db, section | {"only": ["Tonga"]}) == {("Tonga", -27.5, -172.5): 0.5}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "document",
    [
        feature(ONE_CELL),
        feature(ONE_CELL) | {"properties": None},
        feature(ONE_CELL[:-1]),
        feature(ONE_CELL[::-1]),
        feature([[*point, 0] for point in ONE_CELL]),
        {"type": "MultiPolygon", "coordinates": [[ONE_CELL]]},
        {"type": "GeometryCollection", "geometries": [{"type": "MultiPolygon", "coordinates": [[ONE_CELL]]}]},
    ],
)
def test_the_ways_of_saving_one_polygon_agree(db, tmp_path, document, encoding):
    (tmp_path / "a.json").write_text(json.dumps(document), encoding=encoding)
    assert shares(db, {"path": str(tmp_path / "a.json"), "kind": "zone"}) == {("mine", -17.5, 177.5): 1}


@pytest.mark.parametrize(
    ("bad", "keys", "cause"),
    [
        (feature([point[::-1] for point in ONE_CELL]), {}, r"feature 1: positions must be \[longitude, latitude\]"),
        (feature(square(1.9e7, -2e6, 2e7, -1e6)), {}, "in degrees"),
        (feature(square(175, -20, float("nan"), -15)), {}, "feature 1"),
        (feature(square(175, 15, 180, 20)), {}, "outside every fishery"),
        (feature(square(140, -20, -80, -15)), {}, "either way round"),
        (feature(square(175, -20, 175, -15)), {}, "encloses nothing"),
        (feature(ONE_CELL, square(171, -29, 172, -28)), {}, "a hole lies outside"),
        (feature(), {}, "it is empty"),
        (feature(ONE_CELL[:2]), {}, "feature 1"),
        ({"geometry": {"type": "LineString", "coordinates": ONE_CELL}}, {}, "a LineString encloses nothing"),
        ({"geometry": None}, {}, "feature 1 is not a feature"),
        ("text", {}, "feature 1 is not a feature"),
        (feature(ONE_CELL, geoname="Fiji"), {"name_property": "geo_name"}, "did you mean 'geoname'"),
        (feature(ONE_CELL, name="Fiji"), {"only": ["Fijii"]}, "did you mean 'Fiji'"),
    ],
)
def test_a_closure_that_might_not_close_what_was_meant_is_refused(db, tmp_path, bad, keys, cause):
    with pytest.raises(Refusal, match=rf"a\.json.*{cause}"):
        shares(db, area(tmp_path / "a.json", "closure", bad, **keys))


@pytest.mark.parametrize("text", ["", "PK\x03\x04", "[]", "[" * 100_000])
def test_other_files_are_refused(db, tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(Refusal, match=r"a\.json: .*GeoJSON"):
        shares(db, {"path": str(tmp_path / "a.json"), "kind": "zone"})


def test_missing_and_oversized_files_are_refused(db, tmp_path):
    path = tmp_path / "a.json"
    with pytest.raises(Refusal, match=r"area\.mine\.path: there is no file"):
        shares(db, {"path": str(path), "kind": "zone"})
    section = area(path, "zone", *[{}] * (features.MOST_FEATURES + 1))
    with pytest.raises(Refusal, match="limit is 10,000"):
        shares(db, section)
    with path.open("wb") as file:
        file.truncate(features.MOST_GEOJSON_MEGABYTES * 10**6 + 1)
    with pytest.raises(Refusal, match="limit is 100 MB"):
        shares(db, section)


def test_faults_at_the_far_end_of_the_world_refuse_nothing(db, tmp_path):
    polar, doubtful = square(0, 80, 40, 90.0000019), square(140, 50, -80, 60)
    section = area(tmp_path / "a.json", "zone", feature(polar), feature(doubtful), feature(ONE_CELL))
    assert shares(db, section) == {("mine", -17.5, 177.5): 1}
    assert shares(db, area(tmp_path / "b.json", "zone", feature(square(175, -90.0000019, 180, -25)))) == {
        ("mine", -27.5, 177.5): 1
    }


def layer(path, shapes, crs="EPSG:4326", name=None, **columns):
    shapes = [shapely.Polygon(each) if isinstance(each, list) else each for each in shapes]
    values = [np.array(each, object if isinstance(each[0], str) else float) for each in columns.values()]
    kind = shapes[0].geom_type if shapes else "Polygon"
    outlines = shapely.to_wkb(np.array(shapes, object))
    pyogrio.raw.write(path, outlines, values, list(columns), layer=name, geometry_type=kind, crs=crs)
    return {"path": str(path), "kind": "zone"}


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("suffix", [".shp", ".gpkg"])
@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3832"], ids=["unstated", "degrees", "Pacific Mercator"])
@pytest.mark.parametrize("is_zipped", [False, True])
def test_shapefiles_and_geopackages_give_the_same_cells(db, tmp_path, suffix, crs, is_zipped):
    project = Transformer.from_crs("EPSG:4326", crs or "EPSG:4326", always_xy=True).transform
    atoll = shapely.Polygon(square(175, -20, 185, -15), [square(176, -19, 177, -18)])
    shapes = shapely.transform([atoll, shapely.Polygon(square(170, -30, 175, -25))], project, interleaved=False)
    (folder := tmp_path / "zones #1 ?%20").mkdir()
    layer(tmp_path / f"a{suffix}", list(shapes), crs, NAME=["Île 斐济", "Other"])
    parts = [part.rename(folder / part.name) for part in tmp_path.glob("a.*")]
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for part in parts:
            archive.write(part, f"release/{part.name}")
    found = shares(db, {"path": str(folder / ("all.zip" if is_zipped else f"a{suffix}")), "kind": "closure"})
    expected = {("Île 斐济", -17.5, 177.5): 0.96, ("Île 斐济", -17.5, -177.5): 1, ("Other", -27.5, 172.5): 1}
    assert found == pytest.approx(expected)


def test_the_one_layer_of_polygons_is_read_or_else_layer_chooses(db, tmp_path):
    layer(tmp_path / "a.gpkg", [shapely.LineString(ONE_CELL)], name="boundaries")
    section = layer(tmp_path / "a.gpkg", [ONE_CELL], name="zones", code=[71]) | {"name_property": "code"}
    assert shares(db, section) == {("71", -17.5, 177.5): 1}
    layer(tmp_path / "a.gpkg", [square(170, -20, 175, -15)], name="reserves", code=[3])
    with pytest.raises(Refusal, match=r"a\.gpkg: set layer .*choose from zones, reserves"):
        shares(db, section)
    assert shares(db, section | {"layer": "reserves"}) == {("3", -17.5, 172.5): 1}
    with pytest.raises(Refusal, match="a LineString encloses nothing"):
        shares(db, {"path": section["path"], "kind": "zone", "layer": "boundaries"})


def test_a_change_to_a_shapefiles_names_alone_is_seen(db, tmp_path):
    section = layer(tmp_path / "a.shp", [ONE_CELL], NAME=["Old"])
    assert list(shares(db, section)) == [("Old", -17.5, 177.5)]
    (tmp_path / "a.dbf").write_bytes((tmp_path / "a.dbf").read_bytes().replace(b"Old", b"New"))
    assert list(shares(db, section)) == [("New", -17.5, 177.5)]


@pytest.mark.parametrize(
    ("part", "kept", "cause"),
    [
        ("a.dbf", None, r"a\.dbf is missing"),
        ("a.shx", None, r"a\.shx is missing"),
        ("a.shp", -40, "feature 2"),
        ("a.dbf", -40, "DBF"),
        ("a.dbf", 10, "damaged"),
        ("a.gpkg", 5000, ""),
    ],
)
def test_a_layer_with_a_part_lost_or_cut_short_is_refused(db, tmp_path, part, kept, cause):
    path = tmp_path / ("a.gpkg" if part == "a.gpkg" else "a.shp")
    section, content = layer(path, [ONE_CELL, ONE_CELL], NAME=["a", "b"]), (tmp_path / part).read_bytes()
    (tmp_path / part).unlink()
    if kept:
        (tmp_path / part).write_bytes(content[:kept])
    with pytest.raises(Refusal, match=rf"{path.name}: .*{cause}"):
        shares(db, section)


def test_an_empty_file_is_called_empty(db, tmp_path):
    for section in (layer(tmp_path / "a.shp", []), layer(tmp_path / "a.gpkg", []), area(tmp_path / "a.json", "zone")):
        with pytest.raises(Refusal, match="it is empty"):
            shares(db, section)


def test_a_file_is_read_again_only_when_it_changes(db, tmp_path):
    section = area(tmp_path / "a.json", "closure", feature(ONE_CELL))
    shares(db, section)
    db.execute("UPDATE area_cells SET share = 0.25")
    assert shares(db, section) == {("mine", -17.5, 177.5): 0.25}
    area(tmp_path / "a.json", "closure", feature(square(170, -20, 175, -15)))
    assert shares(db, section) == {("mine", -17.5, 172.5): 1}
    sync_areas(db, project_of({"albacore": FIJI}), "albacore")
    assert db.execute("FROM area_cells").fetchall() == db.execute("FROM areas").fetchall() == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "kind"),
        ({"kind": "zone", "months": [1]}, "only a closure has months"),
        ({"kind": "closure", "fisheries": ["albacor"]}, "did you mean 'albacore'"),
    ],
)
def test_doubtful_sections_are_refused(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        project_of({"albacore": FIJI}, {"mine": {"path": "a.json", **keys}})


def test_a_cell_that_a_closure_touches_at_any_time_in_the_period_loses_its_rank(tmp_path):
    best = (-27.5, -177.5)
    speck = feature(square(-179, -29, -178.999, -28.999))
    project = project_of(
        {"monthly": FIJI, "weekly": FIJI | {"period": "8day"}, "exempt": FIJI},
        {"speck": area(tmp_path / "a.json", "closure", speck, months=[2], fisheries=["monthly", "weekly"])},
    )
    with filling(tmp_path, project) as db:
        for name in project.fishery:
            add_forecast(db, project, name, leads=9)
    with published(Home(tmp_path)) as db:
        closed = db.execute("SELECT fishery, target_start, lat, lon FROM latest_forecasts WHERE is_closed").fetchall()
        assert (
            closed
            == db.execute(
                "SELECT fishery, target_start, lat, lon FROM served_forecasts WHERE is_closed ORDER BY ALL"
            ).fetchall()
        )
        ranks = db.execute("SELECT rank, (lat, lon) FROM grounds('monthly', 2)").fetchall()
        assert db.execute("SELECT lat, lon FROM grounds('monthly', 1) WHERE rank = 1").fetchall() == [best]
    eight_days = [date(2019, 1, 25), *(date(2019, 2, day) for day in (2, 10, 18, 26))]
    assert closed == [("monthly", date(2019, 2, 1), *best), *(("weekly", day, *best) for day in eight_days)]
    assert [rank for rank, _ in ranks] == list(range(1, 14))
    assert best not in [place for _, place in ranks]
