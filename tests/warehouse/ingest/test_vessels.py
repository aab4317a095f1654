import polars as pl
import pytest

from warehouse.ingest.sets.vessels import too_few_vessels


@pytest.mark.parametrize(
    ("vessels", "sets", "is_too_few"),
    [
        ([["A", "B"], ["C"]], [0, 0], False),
        ([["A", "B"], ["B"]], [0, 0], True),
        ([["A", "B"], []], [0, 0], True),
        ([[], []], [2, 1], False),
        ([[], None], [2, None], True),
    ],
)
def test_only_the_rows_behind_a_figure_count_towards_three_vessels(vessels, sets, is_too_few):
    rows = pl.DataFrame({"vessels": [*vessels, ["X", "Y", "Z"]], "sets": [*sets, 3], "is_top": [True, True, False]})
    assert rows.group_by(period=pl.lit(0)).agg(thin=too_few_vessels(pl.col("is_top")))["thin"].item() is is_too_few
