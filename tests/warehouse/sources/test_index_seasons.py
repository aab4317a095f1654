import pytest

from warehouse.sources.index_seasons import months_ahead
from warehouse.sources.indices import read_index

YEARS = "".join(f"{year}{' 0.5' * 12}\n" for year in (2000, 2001))
MONTHS = "2000-01-01,0.5\n2000-02-01,0.6\n"


@pytest.mark.parametrize(
    ("name", "text", "ahead"),
    [
        ("enso", "SEAS YR TOTAL ANOM\nNDJ 1999 25.0 -1.5\nDJF 2000 25.0 -1.4\n", 1),
        ("enso", "year,season,value\n2000,janfeb,0.5\n2000,febmar,0.6\n", 0),
        ("enso", "year,month,season,value\n2000,1,Jan-Mar,0.5\n2000,2,Feb-Apr,0.6\n", 2),
        ("oni", "year,month,season,value\n2000,2,DJF,0.5\n2000,3,JFM,0.6\n", 0),
        ("enso", f"Year DJF JFM FMA MAM AMJ MJJ JJA JAS ASO SON OND NDJ\n{YEARS}", 1),
        ("enso", f"Year JF FM MA AM MJ JJ JA AS SO ON ND DJ\n{YEARS}", 1),
        ("mei", f"{YEARS}-999\nTwo-month seasons (YEAR DJ JF FM MA AM MJ JJ JA AS SO ON ND)\n", 0),
        ("enso", f" 2000 2001\n{YEARS} -99.9\n ONI, as a table\n", 1),
        ("enso", f"Date,Oceanic Niño Index\n{MONTHS}", 1),
        ("oni_v5", MONTHS, 1),
        ("tni", YEARS, 2),
        ("enso", f"Five-month running mean\n{YEARS}", 2),
        ("enso", f"A 2 month moving average\n{MONTHS}", 1),
        ("pdo", f"Based on an Indonesian and so on\nYear Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec\n{YEARS}", 0),
        ("monitor", f"Base period Jan-Dec 1991 to 2020\n{MONTHS}", 0),
    ],
)
def test_a_running_mean_is_known_by_its_seasons_or_its_name(tmp_path, name, text, ahead):
    (path := tmp_path / "index.txt").write_text(text, "utf-8")
    assert months_ahead(path, None, read_index(path), name) == ahead
