import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--fishery", "albacor"], "did you mean 'albacore'?"),
        (["run", "--issue", "07/2024"], "write it as 2019-01"),
        (["run", "--issue", "2024-13"], "neither a month nor a date"),
        (["run", "--model", "krigging"], "did you mean 'kriging'?"),
        (["sql", "FROM runs"], "nothing is published"),
        (["init", "albacore"], "exists already"),
    ],
)
def test_a_mistake_gets_one_plain_message(site, fishcast, arguments, cause):
    (message,) = fishcast(*site.options, *arguments, status=1).stderr.splitlines()
    assert message.startswith("error: ")
    assert cause in message


def test_sql_cannot_write_and_a_bad_query_is_explained(site, fishcast):
    site.ingest()
    assert "read-only" in fishcast(*site.options, "sql", "DELETE FROM observations", status=1).stderr
    assert '"observations"' in fishcast(*site.options, "sql", "FROM observation", status=1).stderr
    assert "only the first 1,000 rows" in fishcast(*site.options, "sql", "FROM observations").stdout
