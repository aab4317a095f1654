"""A row per set and species, with a slip in one row."""

import numpy as np
import pytest

from tests.warehouse.sources.catch.logbooks import LOGBOOK, read, refusal, write
from warehouse.sources.catch import sheet

HEADER = "haul,trip,date,vessel,lat,lon,hooks,gear,species,number"
COLUMNS = LOGBOOK["columns"] | {"species": "species", "catch": "number"}
KEYS = {"columns": COLUMNS | {"set": "haul"}, "species": {"ALB": "ALB"}, "factors": ["gear"]}
SLIPS = {
    "haul": ("22", "the set"),
    "trip": ("T2", "the trip"),
    "date": ("2019-07-20", "the date"),
    "vessel": ("Lagon", "the vessel"),
    "lat": ("-13.2", "the latitude"),
    "lon": ("173.2", "the longitude"),
    "hooks": ("100", "effort"),
    "gear": ("DEP", "the factor gear"),
}


def log(folder, slip_in=4, **cells):
    """Four sets of three rows. The second has rows 3 to 5, which are lines 5 to 7."""
    rows = [
        [str(n), "T1", f"2019-07-0{n}", "Lagoon", f"-12.{n}", f"172.{n}", "1000", "DEEP", kind, "5"]
        for n in range(1, 5)
        for kind in ("YFT", "ALB", "BET")
    ]
    for name, value in cells.items():
        rows[slip_in][HEADER.split(",").index(name)] = value
    return write(folder, map(",".join, rows), header=HEADER)


def totals(warehouse):
    return tuple(map(sum, zip(*warehouse.sums.values(), strict=True)))


@pytest.mark.parametrize("cell", SLIPS)
def test_a_slip_in_any_one_cell_is_refused(tmp_path, cell, monkeypatch):
    monkeypatch.setattr(sheet, "BLOCK_ROWS", 1)  # so that the days are gathered in several parts
    assert f"differ in {SLIPS[cell][1]}" in refusal(log(tmp_path, **{cell: SLIPS[cell][0]}), **KEYS)


@pytest.mark.parametrize(
    "cells",
    [
        {"vessel": "Lagon"},
        {"vessel": "Lagon", "lat": "", "lon": "", "hooks": ""},
        {"vessel": ""},
        {"haul": ""},
        {"date": "2019-07-32"},
        {"lat": "12.2"},
    ],
)
def test_a_slip_in_a_sets_last_row_names_both_lines(tmp_path, cells):
    assert "lines 5 and 7: these seem to be rows of one set" in refusal(log(tmp_path, 5, **cells), **KEYS)


@pytest.mark.parametrize("cell", ["date", "vessel", "lat", "hooks"])
def test_with_no_set_code_a_slip_amid_a_set_is_refused(tmp_path, cell):
    keys = KEYS | {"columns": COLUMNS}
    assert "lines 5 and 6" in refusal(log(tmp_path, **{cell: SLIPS[cell][0]}), **keys)


@pytest.mark.parametrize("cells", [{"haul": "22"}, {"vessel": "Lagoon 2"}, {"vessel": "Aïda"}])
def test_what_may_well_be_another_set_counts_and_is_named(tmp_path, cells):
    found = read(log(tmp_path, 5, **cells), **KEYS)
    assert totals(found) == (5, 20)
    assert "lines 5 and 7 differ only in" in found.notes


def test_a_code_that_vessels_never_share_shows_any_other_name_to_be_a_slip(tmp_path):
    path = log(tmp_path, 5, vessel="Aïda")
    path.write_bytes(path.read_bytes().replace(b"04,Lagoon", b"04,Marina"))
    assert "differ in the vessel" in refusal(path, **KEYS)


def test_an_accepted_month_counts_as_written(tmp_path):
    found = read(log(tmp_path, vessel="Lagon"), **KEYS, accept=["2019-07"])
    assert (totals(found), found.notes) == ((5, 20), "")


@pytest.mark.parametrize("by_species", [False, True])
def test_a_fleet_that_rounds_positions_and_numbers_its_sets_daily_passes_but_for_a_misspelt_name(tmp_path, by_species):
    chance = np.random.default_rng(0)
    rows = [
        f"{haul},T1,2019-07-{day:02},{boat},{place},1000,DEEP,{kind},1"
        for day in range(1, 31)
        for boat in ("Lagoon", "Lagoon II", "Marina", "Marine")
        for haul in (1, 2)
        for place in [f"-1{chance.integers(2)},172"]
        for kind in chance.choice(["ALB", "BET", "YFT", "SWO"], 2, replace=False)
    ]
    rows.sort(key=lambda row: row[-5:] * by_species)
    found = read(write(tmp_path, rows, header=HEADER), **KEYS)
    assert (totals(found), found.notes) == ((240, sum("ALB" in row for row in rows)), "")
    rows.append(next(row for row in rows if "Lagoon," in row).replace("Lagoon", "Lagon")[:-5] + "MLS,1")
    assert "differ in the vessel" in refusal(write(tmp_path, rows, header=HEADER), **KEYS)
