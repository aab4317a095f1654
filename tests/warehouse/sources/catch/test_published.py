"""The commissions' layouts, on made-up rows and on the publishers' own files."""

import zipfile

import fastexcel
import pandas as pd
import pytest

from tests.warehouse.sources.catch.logbooks import read, refusal, sums, write

NEW = "YY,MM,flag_code,LAT5,LON5,cwp_grid,HHOOKS,ALB_C,ALB_N"
OLD = "yy,mm,flag_id,lat_short,lon_short,cwp_grid,hhooks,alb_c,alb_n"
LONGLINE = [
    "2018,1,JP,05S,180W,63000017500,20,0.5,40",
    "2018,1,KR,05S,180W,63000017500,30,0.25,10",
    "2018,1,JP,00N,175E,61000017500,10,0,0",
    '2018,1,"  ",05N,175E,61050017500,0,0,0',
]
FIJI, EQUATOR = ("2018-01", -2.5, -177.5), ("2018-01", 2.5, 177.5)
SEINE = "YY,mm,LAT1,LON1,DAYS,SETS_UNA,SETS_LOG,SETS_DFAD,SKJ_C_UNA,SKJ_C_LOG,SKJ_C_DFAD"


@pytest.mark.parametrize("header", [NEW, OLD])
def test_wcpfc_longline(tmp_path, header):
    path = write(tmp_path, LONGLINE, header=header)
    assert sums(path, format="wcpfc") == {FIJI: (5, 50), EQUATOR: (1, 0)}
    assert sums(path, format="wcpfc", flags=["kr"], catch_unit="kg") == {FIJI: (3, 250)}
    assert read(path, format="wcpfc", catch_unit="tonnes").staged.unit == "tonnes per 1000 hooks"
    assert "other values of `flag_" in refusal(path, format="wcpfc", flags=["JPN"])
    assert "one of ALB" in refusal(path, format="wcpfc", fishery={"species": "SKJ"})
    assert "5° squares" in refusal(path, format="wcpfc", fishery={"cell_degrees": 1})
    assert "8-day" in refusal(path, format="wcpfc", fishery={"period": "8day"})


def test_wcpfc_purse_seine(tmp_path):
    path = write(tmp_path, ["2018,1,01S,142E,10,1,2,4,10,20,40"], header=SEINE)
    keys, cell = {"format": "wcpfc", "fishery": {"species": "SKJ", "cell_degrees": 1}}, ("2018-01", -0.5, 142.5)
    assert sums(path, **keys) == {cell: (10, 70)}
    assert sums(path, set_types=["log", "DFAD"], **keys) == {cell: (6, 60)}
    assert read(path, set_types=["LOG"], **keys).staged.unit == "tonnes per set"
    assert "UNA, LOG, DFAD" in refusal(path, set_types=["FAD"], **keys)
    assert 'catch_unit = "tonnes"' in refusal(path, catch_unit="fish", **keys)
    assert "no column `flag_code`" in refusal(path, flags=["JP"], **keys)


def test_a_stratum_counts_once_as_the_newest_release_gives_it(tmp_path):
    old = write(tmp_path, LONGLINE + LONGLINE[:1], "2023.csv", OLD)
    assert sums(old, write(tmp_path, LONGLINE, "2024.csv", NEW), format="wcpfc")[FIJI] == (5, 50)
    revised = write(tmp_path, [LONGLINE[0].replace(",40", ",41")], "2025.csv", NEW)
    assert sums(old, revised, format="wcpfc")[FIJI] == (5, 51)
    twice = write(tmp_path, [LONGLINE[0], LONGLINE[0].replace(",40", ",41")], header=NEW)
    assert "lines 2 and 3 give different figures" in refusal(twice, format="wcpfc")


def test_a_file_by_flag_and_one_without_are_not_summed(tmp_path):
    flags = write(tmp_path, LONGLINE, "a.csv", NEW)
    whole = write(tmp_path, ["2018,1,05S,180W,63000017500,55,0.8,52"], "b.csv", NEW.replace("flag_code,", ""))
    assert sums(flags, whole, format="wcpfc")[FIJI] == (5.5, 52)


def test_gears_are_not_mixed(tmp_path):
    seine = write(tmp_path, ["2018,1,01S,142E,10,1,2,4,10,20,40"], "s.csv", SEINE.replace("SKJ", "ALB"))
    assert "never summed" in refusal(write(tmp_path, LONGLINE, header=NEW), seine, format="wcpfc")


def test_iattc_reads_one_of_its_two_views_and_knows_what_was_not_reported(tmp_path):
    header = "Year,Month,Flag,LatC5,LonC5,Hooks,ALBn,BETn,ALBmt,BETmt"
    views = {
        "Num": ["2018,1,JPN,-2.5,-177.5,2000,40,0,0,0", "2018,1,PAN,-2.5,-177.5,9000,0,0,0,3"],
        "Mt": ["2018,1,JPN,-2.5,-177.5,2000,40,0,0,0", "2018,1,PAN,-2.5,-177.5,9000,0,0,1.5,3"],
    }
    files = [write(tmp_path, rows, f"PublicLL{view}.csv", header) for view, rows in views.items()]
    assert sums(*files, format="iattc") == {FIJI: (2, 40)}
    assert sums(*files, format="iattc", catch_unit="tonnes") == {FIJI: (9, 1.5)}
    assert "catch_unit" in refusal(files[1], format="iattc")


def test_iattc_purse_seine(tmp_path):
    rows = ["2018,1,1,-0.5,-100.5,3,12", "2018,1,3,-0.5,-100.5,2,50"]
    path = write(tmp_path, rows, header="Year,Month,SetType,LatC1,LonC1,NumSets,ALB")
    assert list(sums(path, format="iattc").values()) == [(5, 62)]
    assert list(sums(path, format="iattc", set_types=[3]).values()) == [(2, 50)]


T2CE = "FleetID,GearCode,YearC,TimePeriodID,SquareTypeCode,QuadID,Lat,Lon,SchoolTypeCode,Eff1,Eff1Type,Eff2,Eff2Type"
STRATA = [
    "A,LL,2018,3,5x5,3,10,20,n/a,4000,NO.HOOKS,,-none-,nr,8,0",
    "A,LL,2018,3,5x5,3,10,20,n/a,4000,NO.HOOKS,,-none-,kg,160,0",
    "B,LL,2018,3,1x1,3,11,24,n/a,2,D.FISH,1000,NO.HOOKS,nr,3,1",
    "B,LL,2018,3,LatLon,4,0.5,24.5,n/a,500,NO.HOOKS,,-none-,nr,0,1",
    "B,LL,2018,3,10x20,3,10,20,n/a,700,NO.HOOKS,,-none-,nr,50,1",
    "B,LL,2018,14,5x5,3,10,20,n/a,9000,NO.HOOKS,,-none-,nr,70,1",
    "C,PS,2018,3,1x1,2,0,0,FAD,30,FISH.HOUR,3,NO.SETS,kg,9000,0",
    "C,PS,2018,3,1x1,2,0,0,FSC,20,FISH.HOUR,1,NO.SETS,kg,500,0",
]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {(-12.5, -22.5): (5, 11), (2.5, -22.5): (0.5, 0)}),
        ({"catch_unit": "kg"}, {(-12.5, -22.5): (4, 160)}),
        ({"flags": ["A"]}, {(-12.5, -22.5): (4, 8)}),
        ({"set_types": ["FAD"]}, {(-2.5, 2.5): (3, 9)}),
        ({"effort_unit": "hours"}, {(-2.5, 2.5): (50, 9.5)}),
    ],
)
def test_iccat(tmp_path, keys, expected):
    path = write(tmp_path, STRATA, header=f"{T2CE},CatchUnit,ALB,BET")
    assert sums(path, format="iccat", **keys) == {("2018-03", *cell): figures for cell, figures in expected.items()}


def test_every_species_and_the_factors_of_a_published_file_are_kept(tmp_path):
    header = "Year,Month,Flag,LatC1,LonC1,NumSets,ALB,SKJ"
    warehouse = read(
        write(tmp_path, ["2018,1,ECU,-0.5,-100.5,3,12,40"], header=header), format="iattc", factors=["Flag"]
    )
    warehouse.fishery["species"] = "SKJ"
    assert list(warehouse.ingest().sums.values()) == [(3, 40)]
    assert warehouse.db.execute("SELECT factors FROM private.sets").fetchall() == [({"Flag": "ECU"},)]


def by_pandas(year, month, lat, lon, effort, catch):
    rows = pd.DataFrame({"year": year, "month": month, "lat": lat, "lon": lon, "effort": effort, "catch": catch})
    rows = rows[rows.effort > 0].dropna()
    totals = rows.groupby([rows.year, rows.month, rows.lat // 5 * 5 + 2.5, (rows.lon + 180) % 360 // 5 * 5 - 177.5])
    return {
        (f"{int(year)}-{int(month):02}", lat, lon): pytest.approx((effort, catch))
        for (year, month, lat, lon), effort, catch in totals[["effort", "catch"]].sum().itertuples()
    }


def member(path, name):
    with zipfile.ZipFile(path) as archive:
        return pd.read_csv(archive.open(name))


@pytest.mark.realdata
def test_real_wcpfc_longline(real_data):
    path = real_data / "catch/WCPFC_L_PUBLIC_BY_YY_MM.zip"
    rows = member(path, f"{path.stem}.csv").query("YY >= 2010")
    lat, lon = (rows[name].str[:-1].astype(int) * (1 - 2 * rows[name].str.contains("S|W")) for name in ("LAT5", "LON5"))
    expected = by_pandas(rows.YY, rows.MM, lat, lon, rows.HHOOKS / 10, rows.ALB_N)
    assert sums(path, format="wcpfc", fishery={"start_year": 2010}) == expected


@pytest.mark.realdata
def test_real_iattc(real_data):
    path = real_data / "catch/PublicLLTunaBillfish.zip"
    rows = member(path, "PublicLLTunaBillfishNum.csv")
    weighed_only = (rows.filter(regex="^[A-Z]{3}n$").sum(axis=1) == 0) & (rows.filter(regex="mt$").sum(axis=1) > 0)
    rows = rows[~weighed_only & ((rows.BETn > 0) | (rows.BETmt == 0))]
    expected = by_pandas(rows.Year, rows.Month, rows.LatC5, rows.LonC5, rows.Hooks / 1000, rows.BETn)
    assert sums(path, format="iattc", fishery={"species": "BET"}) == expected


@pytest.mark.realdata
def test_real_iotc(real_data):
    path = real_data / "formats/iotc_coastal.csv"
    rows = pd.read_csv(path).query("EffortUnits == 'HOOKS'")
    assert set(rows.Grid // 100_000) <= {51, 52}
    lat = (rows.Grid // 1000 % 100 + 0.5) * (1 - 2 * (rows.Grid // 100_000 == 52))
    tonnes = rows["YFT-MT"].mask(rows["YFT-MT"].isna() & rows["YFT-NO"].isna(), 0)
    columns = {"year": "Year", "month": "MonthStart", "cwp_grid": "Grid", "effort": "Effort"}
    found = sums(path, columns=columns, species={"ALB": "YFT-MT"}, catch_unit="tonnes")
    assert found == by_pandas(rows.Year, rows.MonthStart, lat, rows.Grid % 1000, rows.Effort / 1000, tonnes)


@pytest.mark.realdata
def test_real_ccsbt(real_data):
    path = real_data / "formats/ccsbt_longline.xlsx"
    rows = fastexcel.read_excel(path).load_sheet(0, use_columns="A,B,F:I").to_pandas()
    year, month, north, west, hooks, fish = (rows[name] for name in rows)
    keys = {
        "columns": {
            "year": "YEAR",
            "month": "MONTH",
            "lat": "LATITUDE",
            "lon": "LONGITUDE",
            "effort": "NUMBER OF HOOKS",
        },
        "species": {"ALB": "NUMBER OF SBT RETAINED"},
        "position": "north-west",
        "cell_degrees": 5,
    }
    assert sums(path, **keys) == by_pandas(year, month, north - 5, west, hooks / 1000, fish)
    assert read(path, **keys).quarantine["reason"].to_list() == ["no position"] * 5


@pytest.mark.realdata
def test_real_wcpfc_by_year_is_refused(real_data):
    assert "no month column" in refusal(real_data / "formats/wcpfc_by_year_2023.csv", format="wcpfc")
