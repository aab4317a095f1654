from datetime import date

import pytest

from warehouse.errors import Refusal
from warehouse.sources.indices import read_index

ONI = " SEAS  YR   TOTAL   ANOM\n  OND 1999  25.00  -1.50\n  NDJ 1999  24.90  -1.65\n  DJF 2000  24.95  0.00\n"
YEAR = "0.1 -0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1.0 1.1 1.2"
PDO = f" A title\nYear Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec\n1999 {YEAR}\n2000 -1.24{' 99.99' * 11}\n"


def index(folder, text, encoding="utf-8"):
    (folder / "index.txt").write_bytes(text.encode(encoding))
    return read_index(folder / "index.txt")


def test_a_season_belongs_to_its_middle_month(tmp_path):
    assert index(tmp_path, ONI).rows() == [
        (date(1999, 11, 1), -1.5, 2),
        (date(1999, 12, 1), -1.65, 3),
        (date(2000, 1, 1), 0, 4),
    ]


@pytest.mark.parametrize("newest", [PDO, PDO.replace(" 99.99", ""), PDO.replace("99.99", "-9.90") + "-9.90\nNOAA\n"])
def test_a_row_per_year_with_missing_months_left_out(tmp_path, newest):
    values = index(tmp_path, newest)
    assert values["value"].to_list() == [*map(float, YEAR.split()), -1.24]
    assert values["month"][[1, -1]].to_list() == [date(1999, 2, 1), date(2000, 1, 1)]


@pytest.mark.parametrize("text", [ONI, PDO])
@pytest.mark.parametrize(("separator", "decimal", "encoding"), [(",", ".", "utf-8-sig"), (";", ",", "utf-16")])
def test_an_index_saved_from_a_spreadsheet(tmp_path, text, separator, decimal, encoding):
    saved = "\r\n".join(separator.join(line.replace(".", decimal).split()) for line in text.splitlines())
    assert index(tmp_path, saved, encoding).equals(index(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html>Not found</html>", "no climate index"),
        (ONI.replace("-1.65", "x"), "line 3: a year or value is not a number"),
        (ONI.replace("  0.00", ""), "line 4: the row lacks or gains a value"),
        (ONI.replace("NDJ", "NDX"), "line 3: the row starts with neither"),
        (ONI.replace("NDJ", "OND"), "line 3: a month comes again"),
        (PDO.replace(" 0.3", ""), "line 3: a year needs twelve values"),
    ],
)
def test_a_damaged_index_is_refused_at_its_line(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        index(tmp_path, text)


@pytest.mark.realdata
def test_real_indices(real_data):
    oni, pdo = (read_index(real_data / "indices" / name) for name in ("oni.ascii.txt", "ersst.v5.pdo.dat"))
    assert oni.row(oni["value"].arg_max())[0].year == 2015
    assert pdo.row(0) == (date(1854, 1, 1), 0.11, 3)
    assert pdo["value"].abs().max() < 6
