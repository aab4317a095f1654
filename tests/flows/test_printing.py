import json

import duckdb

from flows.cli.reading import PRINTERS


def printed(query, capsys, output="table"):
    PRINTERS[output](duckdb.connect().execute(query))
    return capsys.readouterr().out.splitlines()


def test_text_stays_text_and_numbers_line_up_on_the_right(capsys):
    rows = r"('007', 1.5::DOUBLE), ('1e3', NULL), ('[red]x', 123456.7), (E'a\nb' || chr(27) || '[2J', 1 / 3)"
    header, _, *lines = printed(f"FROM (VALUES {rows}) AS t(vessel, cpue)", capsys)
    assert header.split() == ["vessel", "cpue"]
    assert [line.split() for line in lines] == [
        ["007", "1.5"],
        ["1e3", "NULL"],
        ["[red]x", "123457"],
        [r"a\nb\x1b[2J", "0.333333"],
    ]
    assert {len(line) for line in lines} == {len(header)}


def test_an_empty_answer_has_its_header_and_columns_may_share_a_name(capsys):
    header, _ = printed("SELECT 1 AS lead, 'a' AS lead WHERE false", capsys)
    assert header.split() == ["lead", "lead"]


def test_json_keeps_columns_that_share_a_name(capsys):
    (line,) = printed("SELECT a.cpue, b.cpue FROM (VALUES (1)) a(cpue), (VALUES (2)) b(cpue)", capsys, "json")
    assert json.loads(line) == [{"cpue": 1, "cpue_1": 2}]


def test_json_is_valid_inside_lists_and_maps_too(capsys):
    query = "SELECT ['nan'::DOUBLE, 1.5] AS rates, MAP {DATE '2024-07-01': 2.50} AS by_month, true AS is_open"
    (line,) = printed(query, capsys, "json")
    assert json.loads(line) == [{"rates": [None, 1.5], "by_month": {"2024-07-01": 2.5}, "is_open": True}]


def test_csv_disarms_a_formula_behind_a_space_and_leaves_numbers(capsys):
    assert printed("SELECT ' =1+1' AS vessel, -17.5 AS lat", capsys, "csv") == ["vessel,lat", "' =1+1,-17.5"]
