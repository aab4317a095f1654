"""The demo, and on its warehouse every command and query that the manual shows."""

import re
import shlex
from pathlib import Path

import pytest

from docs.generate import pages
from models.registry import ENSEMBLE, MODELS
from tests.flows.site import Site
from warehouse.home import Home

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


@pytest.mark.parametrize("query", blocks("sql"), ids=lambda query: " ".join(query.split())[:50])
def test_each_query_runs(demo, query):
    assert isinstance(demo.rows(query), list)


@pytest.mark.parametrize("command", dict.fromkeys(COMMANDS))
def test_each_command_runs(demo, folder, fishcast, prefect_environment, command):
    environment = prefect_environment | {"FISHCAST_CONFIG": str(demo.config)}
    assert fishcast(*shlex.split(command, comments=True)[1:], cwd=folder, env=environment).stdout


def test_links_lead_to_files():
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    assert [(path.name, link) for path, link in links if not (path.parent / link).exists()] == []
