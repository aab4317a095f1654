import io
import zipfile
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

from tests.warehouse.sources.catch.logbooks import HEADER, ROWS, SUMS, read, refusal, sums, write
from warehouse.sources.catch import files, sheet

CLEAN = "\n".join([HEADER, *ROWS, ""])
SAVED = {
    "byte-order mark": ("\ufeff" + CLEAN).encode(),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.strip().encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "bars and quotes": CLEAN.replace(",", "|").replace("Lagoon", '"La|goon"').encode(),
    "spaces before quotes": CLEAN.replace("Lagoon", ' "La,goon"').encode(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("2400", "2.400").encode(),
    "thousands commas": CLEAN.replace("2400", '"2,400"').encode(),
    "title rows": ("Logbook, 2019\nsep=,\n\n" + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n").encode(),
    "padding": CLEAN.replace(",", " , ").encode(),
    "upper case": CLEAN.upper().encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
    "line breaks in quotes": CLEAN.replace("Lagoon", '"La,\n""goon"""').replace("hooks", '"ho\noks"').encode(),
    "stray quotes": CLEAN.replace("Aïda", '6" mesh').encode(),
    "units in cells": CLEAN.replace("2400", "2400 hooks").encode(),
}


@pytest.mark.parametrize("block_rows", [sheet.BLOCK_ROWS, 2])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, monkeypatch, form, block_rows):
    monkeypatch.setattr(sheet, "BLOCK_ROWS", block_rows)
    (tmp_path / "log.csv").write_bytes(SAVED[form])
    assert sums(tmp_path / "log.csv") == SUMS


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-16", "utf-16-le"])
def test_chinese_headers_and_positions(tmp_path, encoding):
    rows = ["2019年7月1日,鲁荣渔1号,南纬12度30分,172°15′E,2000,30"]
    path = write(tmp_path, rows, header="日期,船名,纬度,经度,钩数,产量（尾）", encoding=encoding)
    columns = {"date": "日期", "lat": "纬度", "lon": "经度", "effort": "钩数"}
    found = read(path, columns=columns, species={"ALB": "产量(尾)"}, encoding=encoding)
    assert found.sums == {("2019-07", -12.5, 172.5): (2, 30)}
    assert found.sets["vessel"].to_list() == ["鲁荣渔1号"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_text_that_is_not_utf8_is_refused_until_its_encoding_is_named(tmp_path, encoding):
    path = write(tmp_path, ROWS[2:] * 2000 + ROWS[:2], encoding=encoding)
    assert "`encoding`" in refusal(path)
    assert sums(path, encoding=encoding, where={"vessel": "Aïda"}) == {("2019-07", -12.5, 172.5): (4, 42.5)}


def workbook(path, far_corner=False):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Codes").write_row(0, 0, ["code", "meaning"])
        book.add_worksheet("Empty")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Sets!$E$5:$E$8"})
        book.add_chartsheet("Chart").set_chart(chart)
        sets = book.add_worksheet("Sets")
        sets.write(1, 1, "Season 2019")
        sets.write_row(3, 1, HEADER.split(","))
        for number, row in enumerate(ROWS, 4):
            day, vessel, *figures = row.split(",")
            sets.write_row(number, 1, [datetime.fromisoformat(day), vessel, *map(float, figures)])
        if far_corner:
            sets.write("XFD1048576", "x")
    return path


def test_a_workbook_is_read_from_the_sheet_with_the_columns(tmp_path):
    path = workbook(tmp_path / "log.xlsx")
    assert sums(path) == sums(path, sheet="sets") == SUMS
    assert read(path).sets.row(0)[-2:] == (f"{path} (Sets)", 5)
    assert "no sheet `Log`" in refusal(path, sheet="Log")


@pytest.mark.parametrize("date", [pl.Date, pl.Datetime("us", "UTC"), pl.String])
@pytest.mark.parametrize("number", [pl.Float64, pl.Float32, pl.Decimal(10, 3), pl.String])
def test_parquet(tmp_path, date, number):
    rows = pl.read_csv(write(tmp_path), try_parse_dates=True)
    rows.cast({"date": date, "lat": number, "alb": number}).write_parquet(tmp_path / "log.parquet")
    assert sums(tmp_path / "log.parquet") == SUMS


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_may_mix_kinds_of_file(tmp_path):
    parquet = io.BytesIO()
    pl.read_csv(write(tmp_path)).write_parquet(parquet)
    members = {
        "2019/a.CSV": CLEAN,
        "b.xlsx": workbook(tmp_path / "b.xlsx").read_bytes(),
        "c.parquet": parquet.getvalue(),
        "__MACOSX/._a.csv": b"\0\5",
        "notes.txt": "Sent on Monday.",
    }
    assert sums(zipped(tmp_path / "log.zip", members)) == SUMS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (bytes(range(128)) * 50, "no header has the columns"),
        (b"<!DOCTYPE html><p>Please accept the terms", "web page"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b"\x1f\x8b\x08\x00", "only zip"),
        (b"\0\1\0\0Standard Jet DB", "Export its table"),
        (b"PK\x05\x06" + bytes(18), "holds no table"),
        (CLEAN.replace("hooks", "hoks").encode(), "no column `hooks`. Did you mean `hoks`?"),
        (CLEAN.replace("vessel", "lat").encode(), "2 columns are headed `lat`"),
        (CLEAN.replace("Aïda", '"Aïda').encode(), "line 3: a quotation mark"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "log.csv"
    path.write_bytes(content)
    assert cause in refusal(path)
    assert refusal(path).startswith(str(path))


def test_a_file_with_no_rows_is_not_blamed_on_the_box(tmp_path):
    message = refusal(write(tmp_path, []))
    assert "log.csv: there is no row" in message
    assert "box" not in message


def test_an_intact_zip_that_cannot_be_unpacked_is_not_called_damaged(tmp_path):
    path = zipped(tmp_path / "log.zip", {"log.csv": CLEAN})
    content = bytearray(path.read_bytes())
    content[content.rindex(b"PK\1\2") + 10] = 9  # Deflate64, which Windows uses for large files
    path.write_bytes(content)
    assert "compression is not supported" in refusal(path)


def test_a_zip_damaged_past_its_start_is_refused(tmp_path):
    path = tmp_path / "log.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("log.csv", CLEAN + "\n".join(ROWS * 2000))
    path.write_bytes(path.read_bytes()[::-1].replace(b"0121", b"0129", 1)[::-1])
    assert "damaged" in refusal(path)


def test_limits(tmp_path, monkeypatch):
    assert "the limit is 100,000,000" in refusal(zipped(tmp_path / "bomb.zip", {"log.csv": b"0" * 101_000_000}))
    assert "used range" in refusal(workbook(tmp_path / "wide.xlsx", far_corner=True))
    inner = zipped(tmp_path / "inner.zip", {"log.csv": CLEAN})
    assert "zip within a zip" in refusal(zipped(tmp_path / "outer.zip", {"inner.zip": inner.read_bytes()}))
    assert "longer than the limit" in refusal(write(tmp_path, ["x" * 3_000_000]))
    monkeypatch.setattr(files, "MOST_BYTES", 100)
    assert "the limit is 100." in refusal(write(tmp_path))


@pytest.mark.parametrize("first", ["", "2019-07-01", "2019-07-01,A,-12,172,1,0,0,0,0", "\x1f"])
def test_an_odd_first_row_does_not_change_how_the_rest_are_read(tmp_path, first):
    path = write(tmp_path, [first, *ROWS, "2019-07-01,A,-12,172,2,000,7"] + ROWS * 3)
    assert read(path).quarantine["line"].to_list()[-1] == 7
    assert sums(path) == {key: (4 * effort, 4 * catch) for key, (effort, catch) in SUMS.items()}


def test_a_row_that_starts_like_a_compressed_file_is_just_a_row(tmp_path):
    assert sums(write(tmp_path, [f"x^,{row}" for row in ROWS], header=f"note,{HEADER}")) == SUMS
