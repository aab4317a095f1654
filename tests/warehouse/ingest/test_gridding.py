import math
from collections import defaultdict
from datetime import date, timedelta

import numpy as np
import pytest
from pydantic import ValidationError

from tests.warehouse.sources.catch.logbooks import LOGBOOK, read, refusal, sums, write
from warehouse.sources.catch import sheet

BOX = {"lat": (-20, -10), "lon": (175, -175), "cell_degrees": 0.5, "period": "8day", "start_year": 2019}


@pytest.mark.parametrize("days", [3, 800])
def test_sums_match_a_plain_calculation_whatever_the_order_of_rows(tmp_path, monkeypatch, days):
    chance, rows, expected = np.random.default_rng(0), [], defaultdict(lambda: np.zeros(2))
    for _ in range(3000):
        day = date(2018, 12, 31) + timedelta(days=int(chance.integers(days)))
        lat, lon, hooks, fish = chance.uniform([-21, 174, 500, 0], [-9, 186, 3000, 90]).round(1)
        rows.append(f"{day},A,{lat},{lon if len(rows) % 2 else round((lon + 180) % 360 - 180, 1)},{hooks},{fish}")
        if -20 <= lat < -10 and 175 <= lon < 185 and day.year >= 2019:
            start = day - timedelta(days=(day - date(day.year, 1, 1)).days % 8)
            cell = math.floor(2 * lat) / 2 + 0.25, (math.floor(2 * lon) / 2 + 180.25) % 360 - 180
            expected[str(start), *cell] += hooks / 1000, fish
    found = sums(write(tmp_path, rows), fishery=BOX)
    assert found == {key: pytest.approx(tuple(values), rel=1e-12) for key, values in expected.items()}

    monkeypatch.setattr(sheet, "BLOCK_ROWS", 700)
    assert sums(write(tmp_path, rows[::-1]), fishery=BOX) == found


@pytest.mark.parametrize(("position", "lat"), [("south-west", -12.5), ("north-west", -17.5)])
def test_corners(tmp_path, position, lat):
    path = write(tmp_path, ["2019-07,A,-15,180,1000,5"])
    assert list(sums(path, position=position, cell_degrees=5)) == [("2019-07", lat, -177.5)]


@pytest.mark.parametrize("fishery", [{"cell_degrees": 1}, {"lat": (-22, -2)}, {"lon": (172, -168)}])
def test_squares_that_straddle_cells_are_refused(tmp_path, fishery):
    path = write(tmp_path, ["2019-07,A,-15,175,1000,5"])
    assert "5° squares do not fit" in refusal(path, position="south-west", cell_degrees=5, fishery=fishery)


def test_cwp_squares_of_several_sizes_count_where_they_fit(tmp_path):
    codes = ["5210171", "5210171", "5211171", "6210170", "3210170"]
    path = write(tmp_path, [f"2019-07,{code},1000,5" for code in codes], header="date,grid,hooks,alb")
    columns = {"date": "date", "cwp_grid": "grid", "effort": "hooks"}
    assert sums(path, columns=columns) == {("2019-07", -12.5, 172.5): (4, 20)}
    assert "2 rows left out" in read(path, columns=columns, fishery={"cell_degrees": 1}).notes


def test_monthly_totals_dated_on_the_first_are_not_taken_for_days(tmp_path):
    path = write(tmp_path, [f"2019-{month:02}-01,A,-15,176,1000,5" for month in range(1, 13)])
    assert "monthly totals" in refusal(path, fishery=BOX)


def test_a_logbook_row_outside_the_box_is_counted_aloud(tmp_path):
    found = read(path := write(tmp_path), fishery={"lat": (-25, -10), "lon": (170, -175)})
    assert f"1 row left out: outside the box; the first is in {path}, line 5" in found.notes
    assert found.sets.height == 4


def test_an_unknown_species_is_refused_with_the_known_ones(tmp_path):
    assert "no species BET. Set the fishery's species to one of ALB" in refusal(
        write(tmp_path), fishery={"species": "BET"}
    )


@pytest.mark.parametrize(
    ("keys", "mend"),
    [
        ({"species": {}}, "also needs species"),
        ({"flags": ["JP"]}, "takes no flags"),
        ({"format": "wcpfc", "effort_unit": "days"}, "takes no effort_unit"),
        ({"position": "south-west"}, "cell_degrees"),
        ({"cell_degrees": 5}, "position"),
        ({"columns": LOGBOOK["columns"] | {"year": "y"}}, "either date, or year and month"),
        ({"columns": LOGBOOK["columns"] | {"lon": None}}, "either lat and lon, or cwp_grid"),
        ({"columns": LOGBOOK["columns"] | {"species": "kind"}}, "both species and catch"),
        ({"path": {"hauls": "a.csv"}}, "needs a query"),
        ({"accept": ["July"]}, "not a month"),
        ({"encoding": "rot13"}, "not a text encoding"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(keys, mend):
    with pytest.raises(ValidationError, match=mend):
        read(**keys)
