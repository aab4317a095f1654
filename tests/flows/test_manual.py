"""The demo, and on its warehouse every command and query that the manual shows."""

import json
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest
from shapely.geometry import box, mapping

from docs.generate import pages
from models.registry import ENSEMBLE, MODELS
from tests.flows.manual_answers import PROOFS, ZONES
from tests.flows.site import Site
from warehouse.home import Home
from warehouse.store.database import frame, select
from warehouse.store.reading import published

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def blocks(language):
    texts = [text for path, text in PAGES.items() if path.name != "trips.md"]  # it has its own project and test
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


COMMANDS = [
    line.removeprefix(".venv/bin/")
    for block in blocks("sh")
    for line in block.replace("\\\n", " ").splitlines()
    if re.match(r"(\.venv/bin/)?fishcast ", line)
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manual")


@pytest.fixture(scope="module")
def demo_output(folder, fishcast):
    return fishcast("demo", cwd=folder)


@pytest.fixture(scope="module")
def demo(folder, demo_output):
    return Site(folder / "fishcast-home" / "demo" / "fishcast.toml", Home(folder / "fishcast-home"))


def test_the_demo_runs_every_model_quietly_and_says_that_it_is_simulated(demo, demo_output):
    assert {model for (model,) in demo.rows("SELECT model FROM forecasts")} == {*MODELS, ENSEMBLE}
    assert "Where to fish (simulated)" in demo_output.stdout
    assert demo.value("SELECT bool_and(is_simulated) FROM latest_forecasts")
    own_line = re.compile(r"(\[\d+/\d+\] (\w+ for )?)?(albacore|bigeye|squid)\b")
    assert [line for line in demo_output.stderr.splitlines() if not own_line.match(line)] == []


def test_every_table_and_column_has_a_comment(demo):
    for catalogue in ("duckdb_tables()", "duckdb_views()", "duckdb_columns()"):
        assert demo.rows(f"FROM {catalogue} WHERE NOT internal AND coalesce(comment, '') = ''") == []


def test_the_reference_pages_are_current(demo):
    for path, text in pages(demo.home).items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_the_readme_shows_the_real_answer_to_its_query(demo, folder, fishcast):
    command, shown = re.search(
        r"^\.venv/bin/fishcast (sql .*?)\n```\s*```text\n(.*?)```", PAGES[ROOT / "README.md"], re.S | re.M
    ).groups()
    answer = fishcast(*shlex.split(command.replace("\\\n", " ")), cwd=folder).stdout
    # Figures may differ in their last digits from one processor to another.
    assert re.sub(r"[\s\d.-]+", " ", answer) == re.sub(r"[\s\d.-]+", " ", shown)


@pytest.fixture(scope="module")
def snapshot(demo, tmp_path_factory, in_process):
    """The demo, with what some queries need besides: the cookbook's closure, zones, an earlier issue and a backtest."""
    site = Site(demo.config.with_name("cookbook.toml"), Home(tmp_path_factory.mktemp("cookbook") / "home"))
    shutil.copytree(demo.home.folder, site.home.folder)
    areas, reserve = (
        next(block for block in blocks(language) if word in block)
        for language, word in (("toml", "[area.reserve]"), ("json", '"Polygon"'))
    )
    zones = [{"properties": {"name": name}, "geometry": mapping(box(*edges))} for name, edges in ZONES.items()]
    site.config.with_name("reserve.geojson").write_text(reserve)
    site.config.with_name("zones.geojson").write_text(json.dumps({"features": zones}))
    site.config.write_text(f'{demo.config.read_text()}\n{areas}[area.ours]\npath = "zones.geojson"\nkind = "zone"\n')
    site.keep_only("albacore", "bigeye", "squid")
    site.run("2024-06", fisheries=["albacore"])
    site.backtest("2023-07", "2024-06", fisheries=["albacore"], models=["kriging"])
    with published(site.home) as db:
        yield db


@pytest.mark.parametrize("query", blocks("sql"), ids=lambda query: " ".join(query.split())[:50])
def test_each_query_gives_the_right_answer(snapshot, query):
    proofs = [proof for words, proof in PROOFS.items() if words in query]
    assert len(proofs) == 1, "each query needs its own proof in manual_answers.py"
    answer = frame(snapshot, query)
    assert answer.height
    proofs[0](answer, partial(select, snapshot))


def test_each_proof_has_its_query():
    assert [words for words in PROOFS if not any(words in query for query in blocks("sql"))] == []


@pytest.mark.parametrize("command", dict.fromkeys(COMMANDS))
def test_each_command_runs(demo, folder, fishcast, prefect_environment, command):
    environment = prefect_environment | {"FISHCAST_CONFIG": str(demo.config)}
    _, *arguments = shlex.split(command, comments=True)
    assert fishcast(*arguments, cwd=folder, env=environment).stdout
    if "--out" in arguments:
        assert (folder / arguments[arguments.index("--out") + 1]).stat().st_size


def test_links_lead_to_files():
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    assert [(path.name, link) for path, link in links if not (path.parent / link).exists()] == []


def test_links_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", PAGES[page.resolve()], re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", text):
            assert anchor in anchors(path.parent / file if file else path), path.name
