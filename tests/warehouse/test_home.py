"""fishcast deletes and overwrites only what it made, and keeps a logbook's figures from other users."""

import os
import shutil
import stat
from datetime import date

import duckdb
import pytest

from warehouse.errors import Refusal
from warehouse.home import Home, claim
from warehouse.services.cache import Cache
from warehouse.store.database import insert
from warehouse.store.lock import holding
from warehouse.store.opening import opened
from warehouse.store.publish import publish
from warehouse.store.reading import published

FOLDERS = ("downloads", "prefect", "data-docs", "demo")


@pytest.fixture(autouse=True)
def open_mask():
    before = os.umask(0o022)
    yield
    assert os.umask(before) == 0o022


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def folders_of(home):
    return [home.downloads, home.prefect, home.data_docs, home.demo]


def test_the_users_folders_are_passed_over_for_good(tmp_path):
    for name in FOLDERS:
        (tmp_path / name).mkdir()
        (tmp_path / name / "index.html").write_text("<title>My notes on fishcast</title>")
    spare = [tmp_path / f"fishcast-{name}" for name in FOLDERS]
    assert folders_of(Home(tmp_path)) == spare
    for name, folder in zip(FOLDERS, spare, strict=True):
        claim(folder)
        shutil.rmtree(tmp_path / name)
    assert folders_of(Home(tmp_path)) == spare


def test_the_unmarked_folders_of_the_first_release_stay_in_use(tmp_path):
    Cache(tmp_path / "downloads" / "ocean-0123456789ab", "request", date(2024, 1, 1))
    for name, text in {
        "prefect/starting.lock": "",
        "data-docs/index.html": "<title>Data Docs · fishcast</title>",
        "demo/data/oni.simulated.txt": " SEAS",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert folders_of(Home(tmp_path)) == [tmp_path / name for name in FOLDERS]


def test_with_both_names_taken_the_home_is_refused(tmp_path):
    (tmp_path / "report.html").symlink_to(tmp_path / "nowhere")
    (tmp_path / "fishcast-report.html").write_text("mine")
    with pytest.raises(Refusal, match=r"report\.html and .*fishcast-report\.html are not fishcast's own"):
        print(Home(tmp_path).report)


@pytest.mark.parametrize("is_in_use", [False, True])
@pytest.mark.parametrize("name", ["warehouse.duckdb", "fishcast.duckdb"])
@pytest.mark.parametrize("is_database", [True, False])
def test_a_strangers_file_of_a_databases_name_is_refused_untouched(tmp_path, name, is_in_use, is_database):
    home, path = Home(tmp_path), tmp_path / name
    if is_in_use:
        with opened(home) as db:
            publish(db, home)
        path.unlink()
    if is_database:
        with duckdb.connect(path) as db:
            db.execute("CREATE TABLE schema_version AS SELECT 0 AS version; CREATE TABLE invoices AS SELECT 1")
    else:
        path.write_text("notes")
    before = path.read_bytes(), mode(path), set(tmp_path.iterdir())
    with pytest.raises(Refusal, match=rf"{name} (is not|cannot be opened)"), opened(home):
        pass
    assert (path.read_bytes(), mode(path), set(tmp_path.iterdir())) == before


def test_taking_the_lock_spares_files_of_its_names(tmp_path):
    (tmp_path / "warehouse.lock").write_text("mine")
    with holding(Home(tmp_path), "run", print):
        pass
    (tmp_path / "warehouse.holder").write_text("mine")
    with pytest.raises(Refusal, match=r"warehouse\.holder is not fishcast's"), holding(Home(tmp_path), "run", print):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]


@pytest.mark.parametrize("name", ["what?", "a?b=1/c", "50%20 #1 [x]*", 'l\'été "渔场" $HOME', "a:b;c"])
def test_any_path_keeps_what_is_written_and_nothing_strays(tmp_path, name):
    home = Home(tmp_path / name)
    for count in (1, 2):
        with opened(home) as db:
            insert(db, "runs", [{"message": "kept"}])
            publish(db, home)
            with published(home) as snapshot:
                assert len(snapshot.execute("FROM runs").fetchall()) == count
    assert [path.name for path in tmp_path.iterdir()] == [name.split("/")[0]]
    assert {path.name for path in home.folder.iterdir()} == {"warehouse.duckdb", "fishcast.duckdb", "downloads"}
    assert mode(home.warehouse) == 0o600


def test_a_home_moved_under_a_question_mark_keeps_its_log_and_all_that_it_published(tmp_path):
    with opened(Home(tmp_path / "first")) as db:
        insert(db, "runs", [{"message": "in the log"}])
        home = Home(shutil.copytree(tmp_path / "first", tmp_path / "why?"))
    with pytest.raises(KeyboardInterrupt), opened(home) as db:
        insert(db, "runs", [{"message": "published"}])
        publish(db, home)
        raise KeyboardInterrupt
    with opened(home) as db:
        assert db.execute("SELECT message FROM runs").fetchall() == [("in the log",), ("published",)]


def test_all_that_a_run_writes_is_its_owners_alone_even_in_a_home_left_open(tmp_path):
    with opened(Home(tmp_path / "first")) as db:
        insert(db, "runs", [{"message": "in the log"}])
        home = Home(shutil.copytree(tmp_path / "first", tmp_path / "restored"))
    for path in home.folder.iterdir():
        path.chmod(0o755)
    for _ in range(2):
        with opened(home) as db:
            insert(db, "runs", [{"message": "more"}])
            (home.scratch / "draft").touch()
            Cache(home.downloads / "catch-0123456789ab", "request", date(2024, 1, 1))
            assert (home.folder / "warehouse.duckdb.wal").exists()
            assert [path for path in home.folder.rglob("*") if mode(path) & 0o077] == []


@pytest.mark.parametrize("table", ["fisheries", "support_observations"])
def test_the_published_file_closes_to_others_once_it_holds_a_logbook(tmp_path, table):
    home, modes = Home(tmp_path), []
    with opened(home) as db:
        insert(db, "fisheries", [{"catch_source": "catch.public"}])
        for change in (
            "SELECT 1",
            f"INSERT INTO {table} ({'catch_source' if table == 'fisheries' else 'source'}) VALUES ('catch.log')",
            f"DELETE FROM {table}",
        ):
            db.execute(change)
            publish(db, home, ["catch.public"])
            modes.append(mode(home.published))
    assert modes == [0o444, 0o440, 0o440]


def test_the_published_file_keeps_the_group_that_it_was_given(tmp_path):
    home, groups = Home(tmp_path), {1} if os.getuid() == 0 else set(os.getgroups()) - {os.getgid()}
    if not groups:
        pytest.skip("this user is in no second group")
    with opened(home) as db:
        publish(db, home)
        os.chown(home.published, -1, min(groups))
        publish(db, home)
    assert home.published.stat().st_gid == min(groups)
