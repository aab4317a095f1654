from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.catch.logbooks import HEADER, ROWS, SUMS, read, refusal, sums, write
from warehouse.sources.catch import overlap

JULY = ("2019-07", -12.5, 172.5)
SET = "2019-07-01,Aïda,-12.5,172.25,2000,30"


def two(folder, first, second, header=HEADER):
    return write(folder, first, "a.csv", header), write(folder, second, "b.csv", header)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 4), st.integers(0, 4), st.permutations(ROWS))
def test_any_two_exports_that_cover_a_logbook_give_its_sums(tmp_path_factory, one, other, rows):
    assert sums(*two(tmp_path_factory.mktemp("logs"), rows[: max(one, other)], rows[min(one, other) :])) == SUMS


def test_large_overlaps_are_compared_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(overlap, "ROWS_AT_ONCE", 2)
    assert sums(*two(tmp_path, ROWS, ROWS[::-1])) == SUMS


def test_a_copy_is_found_however_it_is_spelled(tmp_path):
    respelled = write(tmp_path, ["30,0;2000;1 Jul 2019;AÏDA ;12°30'S;172,25"], "b.csv", "alb;hooks;date;Vessel;lat;lon")
    assert sums(write(tmp_path, [SET]), respelled) == {JULY: (2, 30)}
    assert "1 row left out: already counted" in read(tmp_path / "log.csv", respelled).notes[0]


def test_equal_sets_in_one_file_all_count_and_only_once(tmp_path):
    assert sums(write(tmp_path, [SET, SET])) == {JULY: (4, 60)}
    assert sums(*two(tmp_path, [SET, SET], [SET, SET, SET])) == {JULY: (6, 90)}


def test_equal_sets_by_other_vessels_or_at_other_hours_count(tmp_path):
    assert sums(*two(tmp_path, [SET] * 9, [SET.replace("Aïda", "Lagoon")] * 9)) == {JULY: (36, 540)}
    morning, evening = (SET.replace("-01,", f"-01 {hour},") for hour in ("06:00", "18:00"))
    assert sums(*two(tmp_path, [morning], [evening])) == {JULY: (4, 60)}


def test_an_export_without_times_does_not_pass_for_new_sets(tmp_path):
    files = two(tmp_path, [SET] * 5, [SET.replace("-01,", "-01 06:00,")] * 5)
    assert "`identity`" in refusal(*files)
    assert sums(*files, identity=["vessel"]) == {JULY: (10, 150)}


def test_a_corrected_row_is_refused_until_overlap_says_what_it_is(tmp_path):
    files = two(tmp_path, [*ROWS[2:], SET], [*ROWS[2:], SET.replace(",30", ",31")])
    assert f"{files[0]}, line 4 and {files[1]}, line 4 give different figures" in refusal(*files)
    assert sums(*reversed(files), overlap="replace") == SUMS | {JULY: (2, 31)}
    assert sums(*files, overlap="add")[JULY] == (4, 61)


def test_row_numbers_do_not_hide_a_copy(tmp_path):
    exports = [[f"{start + n},{row}" for n, row in enumerate(ROWS * 2)] for start in (1, 100)]
    doubled = {key: (2 * effort, 2 * catch) for key, (effort, catch) in SUMS.items()}
    assert sums(*two(tmp_path, *exports, header="row," + HEADER)) == doubled
    unnamed = two(tmp_path, *exports, header="row," + HEADER.replace("vessel", "navire"))
    assert "`identity`" in refusal(*unnamed)
    assert sums(*unnamed, identity=["navire"]) == doubled
