import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.catch.logbooks import HEADER, LOGBOOK, ROWS, SUMS, read, refusal, sums, write

JULY = ("2019-07", -12.5, 172.5)
SET = "2019-07-01,Aïda,-12.5,172.25,2000,30"


def two(folder, first, second, header=HEADER):
    return write(folder, first, "a.csv", header), write(folder, second, "b.csv", header)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 4), st.integers(0, 4), st.permutations(ROWS))
def test_any_two_exports_that_cover_a_logbook_give_its_sums(tmp_path_factory, one, other, rows):
    assert sums(*two(tmp_path_factory.mktemp("logs"), rows[: max(one, other)], rows[min(one, other) :])) == SUMS


def test_a_copy_is_found_however_it_is_spelled(tmp_path):
    respelled = write(tmp_path, ["30,0;2000;1 Jul 2019;AÏDA ;12°30'S;172,25"], "b.csv", "alb;hooks;date;Vessel;lat;lon")
    assert sums(write(tmp_path, [SET]), respelled) == {JULY: (2, 30)}
    assert "1 row already counted" in read(tmp_path / "log.csv", respelled).notes


def test_equal_sets_in_one_file_all_count_and_only_once(tmp_path):
    assert sums(write(tmp_path, [SET, SET])) == {JULY: (4, 60)}
    assert sums(*two(tmp_path, [SET, SET], [SET, SET, SET])) == {JULY: (6, 90)}


def test_equal_sets_by_other_vessels_or_at_other_hours_count(tmp_path):
    assert sums(*two(tmp_path, [SET] * 9, [SET.replace("Aïda", "Lagoon")] * 9)) == {JULY: (36, 540)}
    morning, evening = (SET.replace("-01,", f"-01 {hour},") for hour in ("06:00", "18:00"))
    assert sums(*two(tmp_path, [morning], [evening])) == {JULY: (4, 60)}


def test_an_export_without_times_does_not_pass_for_new_sets(tmp_path):
    files = two(tmp_path, [SET] * 5, [SET.replace("-01,", "-01 06:00,")] * 5)
    assert sums(*files) == sums(*files, identity=["vessel"]) == {JULY: (10, 150)}


@pytest.mark.parametrize("change", [(",30", ",31"), ("2000", "2100"), ("-12.5", "-17.5")])
def test_a_corrected_set_replaces_its_earlier_self_unless_overlap_says_otherwise(tmp_path, change):
    corrected = SET.replace(*change)
    files = write(tmp_path, [SET], "week9.csv"), write(tmp_path, [corrected, *ROWS[2:]], "week10.csv")
    assert sums(*files) == sums(files[1])
    assert read(*files, overlap="add").sets.height == 4


def test_the_file_that_comes_later_wins_whatever_its_name(tmp_path):
    files = two(tmp_path, [SET.replace(",30", ",31")], [SET, *ROWS[2:]])
    assert read(files[1]).ingest(*files).sums[JULY] == (2, 31)


def test_a_correction_outlasts_later_versions_of_the_file_that_it_corrected(tmp_path):
    files = two(tmp_path, [SET], [SET.replace(",30", ",31")])
    warehouse = read(*files)
    write(tmp_path, [SET, *ROWS[2:]], "a.csv")
    assert warehouse.ingest(*files).sums[JULY] == (2, 31)
    write(tmp_path, [SET.replace(",30", ",32"), *ROWS[2:]], "a.csv")
    assert warehouse.ingest(*files).sums[JULY] == (2, 32)


def test_where_names_and_dates_disagree_on_the_newer_file_it_is_refused(tmp_path):
    files = two(tmp_path, [SET, *ROWS[2:]], [SET.replace(",30", ",31")])
    assert f"{files[0]}, line 2 and {files[1]}, line 2 disagree" in refusal(*files)
    assert sums(*files, overlap="replace")[JULY] == (2, 31)


def test_without_a_vessel_a_correction_needs_files_that_mostly_agree(tmp_path):
    header, corrected = HEADER.replace("vessel", "port"), SET.replace(",30", ",31")
    assert sums(*two(tmp_path, [*ROWS[2:], SET], [*ROWS[2:], corrected], header))[JULY] == (2, 31)
    files = two(tmp_path, [SET], [corrected, *ROWS[2:]], header)
    assert "may be one set" in refusal(*files)
    assert sums(*files, overlap="add")[JULY] == (4, 61)
    assert sums(*files, identity=["port"])[JULY] == (2, 31)


def numbered(month, codes, lat=-12.0):
    return [f"{code},2019-{month:02}-{n + 1:02},A,{lat - n / 10:.1f},172,2000,{n + 5}" for n, code in enumerate(codes)]


def test_a_sets_code_finds_it_when_its_date_and_position_are_corrected(tmp_path):
    rows = numbered(7, range(20190, 20194)), ["20191,2019-08-20,A,-17,173,2100,60"]
    found = read(*two(tmp_path, *rows, f"n,{HEADER}"), columns=LOGBOOK["columns"] | {"set": "n"})
    assert found.sums == {JULY: (6, 20), ("2019-08", -17.5, 172.5): (2.1, 60)}


@pytest.mark.parametrize(("codes", "lat"), [("1234", -12), ("12", -13.5), (["ST-1001", "ST-1002", "ST-1003"], -12)])
def test_numbers_that_start_afresh_in_each_export_are_other_sets(tmp_path, codes, lat):
    first = numbered(7, [*codes, *"89"])
    second = [row[:-1] + "0" for row in numbered(8, codes, lat)] if lat != -12 else numbered(8, codes)
    found = read(*two(tmp_path, first, second, f"Set ID,{HEADER}"))
    assert found.sets.height == len(first) + len(second)


def test_a_changed_key_reads_the_files_again_and_keeps_what_is_gone(tmp_path):
    files = two(tmp_path, ROWS[:3], ROWS[2:])
    warehouse = read(*files)
    for overlap, sets in (("add", 5), (None, 4)):
        warehouse.keys = LOGBOOK | {"overlap": overlap}
        assert warehouse.ingest(files[1]).sets.height == sets


def test_row_numbers_do_not_hide_a_copy(tmp_path):
    exports = [[f"{start + n},{row}" for n, row in enumerate(ROWS * 2)] for start in (1, 100)]
    doubled = {key: (2 * effort, 2 * catch) for key, (effort, catch) in SUMS.items()}
    assert sums(*two(tmp_path, *exports, header="row," + HEADER)) == doubled
    unnamed = two(tmp_path, *exports, header="row," + HEADER.replace("vessel", "navire"))
    assert "`identity`" in refusal(*unnamed)
    assert sums(*unnamed, identity=["navire"]) == doubled
