import duckdb

from flows.cli.reading import print_table


def printed(query, capsys):
    print_table(duckdb.connect().execute(query))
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
