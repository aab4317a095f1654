from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.errors import Refusal
from warehouse.sources.indices import read_index

ONI = " SEAS  YR   TOTAL   ANOM\n  OND 1999  25.00  -1.50\n  NDJ 1999  24.90  -1.65\n  DJF 2000  24.95  0.00\n"
YEAR = "0.1 -0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1.0 1.1 1.2"
PDO = f" A title\nYear Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec\n1999 {YEAR}\n2000 -1.24{' 99.99' * 11}\n"


def index(folder, text, encoding="utf-8", column=None):
    (folder / "index.txt").write_bytes(text.encode(encoding))
    return read_index(folder / "index.txt", column, encoding)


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


def by_month(values):
    return {f"{month:%Y-%m}": value for month, value, _ in values.rows()}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    spelling=st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y-%m",
            "%Y%m",
            "%Y%m15",
            "%Y/%m/01",
            "%m/%Y",
            "01/%m/%Y",
            "%m/1/%Y",
            "15.%m.%Y",
            "%b-%Y",
            "%YM%m",
            "%Y-%m-16T00:00:00Z",
            "%Y~%m",
            "%m~%Y",
            "%Y~%B",
            "%Y.0~%m.0",
        ]
    ),
    delimiter=st.sampled_from([",", ";", "\t", "   ", ", "]),
    hundredths=st.lists(st.integers(-400, 400), min_size=2, max_size=30),
    first=st.integers(1950 * 12, 2020 * 12),
    order=st.sampled_from([1, -1]),
    title=st.sampled_from(["", "Index of Niño 3.4, 1950 to 2020; updated Jan 2021\n\n", "# a note\n"]),
)
def test_a_row_per_month_however_it_is_dated(tmp_path_factory, spelling, delimiter, hundredths, first, order, title):
    months = {date(n // 12, n % 12 + 1, 1): each / 100 for n, each in enumerate(hundredths, first)}
    rows = [f"{month.strftime(spelling)}~{value}".replace("~", delimiter) for month, value in months.items()]
    found = index(tmp_path_factory.mktemp("index"), title + "\n".join(rows[::order]))
    assert dict(found.select("month", "value").rows()) == months


@pytest.mark.parametrize("fractions", [("000", "083", "167"), ("04", "13", "21")])
def test_a_row_per_month_dated_by_fractions_of_a_year(tmp_path, fractions):
    text = "".join(f"2001.{fraction} {place}.5\n" for place, fraction in enumerate(fractions))
    assert by_month(index(tmp_path, text)) == {"2001-01": 0.5, "2001-02": 1.5, "2001-03": 2.5}


@pytest.mark.parametrize(
    "text",
    [
        f" 1999 2000\n1999 {YEAR}\n2000 -1.24{' -7.00' * 11}\n  -7\n  From 1999 on, 12 values\n",
        f"1999* {YEAR}\n2000** -1.24*\n\n** provisional\n2000 values may change\n",
        f"1999 {YEAR}\n2000 -1.24{'-999.9' * 11}\n2001{'-999.9' * 12}\n",
        f"Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mean\n1999 {YEAR} 0.6\n2000 -1.24{' NaN' * 12}\n",
        f"Year 1 2 3 4 5 6 7 8 9 10 11 12\n2000 -1.24\n1999 {YEAR}\nMean {YEAR}\n",
        f"Missing values: -8.88\n,1999,{YEAR.replace(' ', ',')}\n,2000,-1.24,,***{',-8.88' * 9}\n",
    ],
)
def test_a_row_per_year_among_notes_and_marks(tmp_path, text):
    assert by_month(index(tmp_path, text)) == by_month(index(tmp_path, PDO))


@pytest.mark.parametrize(
    ("values", "kept"), [("-25 9.9 -9.9 30 -99.9", 4), ("26.5 27 -9.99 99.99", 2), ("1005 999.9 -999.9", 2)]
)
def test_a_usual_mark_is_missing_only_where_the_index_could_not_reach_it(tmp_path, values, kept):
    assert index(tmp_path, f"2000 {values}")["value"].to_list() == [float(each) for each in values.split()[:kept]]


def test_text_that_is_not_utf_8_needs_its_encoding(tmp_path):
    assert len(index(tmp_path, "Niño\n" + ONI, "cp1252")) == 3
    for encoding in (None, "no such"):
        with pytest.raises(Refusal, match=r"index\.txt: it is not .* text; set encoding"):
            read_index(tmp_path / "index.txt", None, encoding)


def test_stars_in_place_of_a_value_keep_the_later_months_in_place(tmp_path):
    assert by_month(index(tmp_path, "2000 0.5 *** 0.7")) == {"2000-01": 0.5, "2000-03": 0.7}


def test_the_last_of_several_tables_is_read_unless_column_numbers_another(tmp_path):
    text = PDO + PDO.replace("-1.24", "-0.62")
    assert [index(tmp_path, text, column=each)["value"][-1] for each in (None, 1, 2)] == [-0.62, -1.24, -0.62]
    with pytest.raises(Refusal, match="one of its 2 tables"):
        index(tmp_path, text, column=3)


def test_column_chooses_by_header_or_number(tmp_path):
    text = "year,month,Niño 3,ANOM,Niño 4,ANOM,phase\n2000,1,25.5,-0.5,28.5,0.25,cold\n2000,2,25.6,-0.4,,,cold\n"
    assert by_month(index(tmp_path, text, column="niño 3")) == {"2000-01": 25.5, "2000-02": 25.6}
    assert by_month(index(tmp_path, text, column=6)) == {"2000-01": 0.25}
    assert index(tmp_path, ONI, column="TOTAL")["value"][0] == 25
    for column in (None, "ANOM", "Nino 5", 2, 8):
        with pytest.raises(Refusal, match=r"set column .*: 3 NIÑO 3, 4 ANOM, 5 NIÑO 4, 6 ANOM$"):
            index(tmp_path, text, column=column)


def test_a_wide_row_per_month_is_not_taken_for_a_year(tmp_path):
    text = "".join(f"2000 {month} {month}.5{' 0.1' * 10}\n" for month in (1, 2, 3))
    assert by_month(index(tmp_path, text, column=3)) == {"2000-01": 1.5, "2000-02": 2.5, "2000-03": 3.5}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html>Not found</html>", "holds no climate index"),
        ("", "it is empty"),
        ("date,soi\nJan-19,0.5\nFeb-19,0.6", "holds no climate index"),
        (ONI.replace("-1.65", "x"), "line 3: 'X' is not a plain number"),
        (ONI.replace("  0.00", ""), "line 4: the row has 3 fields, and should have 4"),
        (ONI.replace("NDJ", "NDX"), "line 3: its date cannot be read"),
        (ONI.replace("2000", "200"), "line 4: its date cannot be read"),
        (ONI.replace("NDJ", "OND"), "line 3: a month comes again"),
        (PDO.replace(" 0.3", ""), "line 3: the row has 12 fields"),
        (PDO.replace("1999", "199"), "line 3: its date cannot be read"),
        (PDO.replace("Jan Feb", "Feb Jan"), "from January to December"),
        (PDO + "2000 -1.3\n", "line 5: a month comes again"),
        ("2000-01-01,0.5\n2000-01-02,0.6\n", "line 2: a month comes again"),
        ('2000-01,999.5\n2000-02,"1,013"\n', "line 2: '1,013' is not a plain number"),
        ("1999 0.5\n2000 0.6\n", "line 1: the row has 2 fields, and should have 13"),
        (f"2000{' -99.9' * 12}", "it is empty"),
        ("\n" * 10_001, "at most 10,000 lines"),
    ],
)
def test_a_damaged_index_is_refused_at_its_line(tmp_path, text, cause):
    with pytest.raises(Refusal, match=rf"index\.txt: .*{cause}"):
        index(tmp_path, text)


@pytest.mark.realdata
def test_real_indices(real_data):
    oni, pdo = (read_index(real_data / "indices" / name) for name in ("oni.ascii.txt", "ersst.v5.pdo.dat"))
    assert oni.row(oni["value"].arg_max())[0].year == 2015
    assert pdo.row(0) == (date(1854, 1, 1), 0.11, 3)
    assert pdo["value"].abs().max() < 6


@pytest.mark.parametrize("seasons", [("NOVDEC", "DECJAN", "JANFEB"), ("NovDecJan", "DecJanFeb", "JanFebMar")])
def test_a_season_spelt_out_across_new_year_is_january(tmp_path, seasons):
    (path := tmp_path / "mei.txt").write_text("{} 1999 -1.1\n{} 2000 -1.2\n{} 2000 -1.3\n".format(*seasons))
    assert read_index(path)["month"].to_list() == [date(1999, 12, 1), date(2000, 1, 1), date(2000, 2, 1)]
