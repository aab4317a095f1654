import pytest

from warehouse.config.project import load_project
from warehouse.errors import Refusal

PROJECT = """
[catch.longline]
format = "wcpfc"
path = "catch.zip"

[ocean.sst]
path = "ocean/*.nc"
variable = "sst"

[fishery.albacore]
catch = "longline"
species = "ALB"
lat = [-40, -5]
lon = [110, -135]
cell_degrees = 5
"""


def load(folder, text):
    path = folder / "fishcast.toml"
    path.write_text(text, encoding="utf-8")
    return load_project(path)


def test_paths_start_at_the_file_and_a_byte_order_mark_is_harmless(tmp_path):
    project = load(tmp_path, "\ufeff" + PROJECT)
    assert project.catch["longline"].path == str(tmp_path / "catch.zip")
    assert list(project.sources_of("albacore")) == ["catch.longline", "ocean.sst"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cell_degrees", "cell_degree", "fishery.albacore.cell_degree: unknown key; did you mean 'cell_degrees'?"),
        ("[ocean.sst]", "[oceans.sst]", "oceans: unknown key; did you mean 'ocean'?"),
        ("[catch.longline]", "[compute]\nsead = 1\n[catch.longline]", "compute.sead: unknown key; did you mean 'seed'"),
        ('catch = "longline"', 'catch = "longlines"', "there is no [catch.longlines]; did you mean 'longline'?"),
        ("[-40, -5]", "[-5, -40]", "write lat = [-40, -5]"),
        ("[-40, -5]", "[-40, -6]", "a whole number of 5° cells"),
        ("cell_degrees = 5", "cell_degrees = 0.01", "the limit is 100,000"),
        ("cell_degrees = 5", 'cell_degrees = 5\nperiod = "week"', "should be 'month' or '8day', not 'week'"),
        ("cell_degrees = 5", "cell_degrees = 5\nstages = [[7]]", "each of the season's months once"),
        ('species = "ALB"', "", "fishery.albacore.species: missing"),
        ('species = "ALB"', "species = ALB", "line 12"),
        ("[ocean.sst]", "[ocean.cpue]", "the name 'cpue' is taken"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_mend(tmp_path, old, new, message):
    with pytest.raises(Refusal) as refusal:
        load(tmp_path, PROJECT.replace(old, new))
    assert message in str(refusal.value)
    assert "fishcast.toml" in str(refusal.value)
