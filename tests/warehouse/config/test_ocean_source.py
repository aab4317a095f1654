import pytest
from pydantic import ValidationError

from warehouse.config.ocean import IndexSource, OceanSource


@pytest.mark.parametrize(
    ("keys", "mend"),
    [
        ({}, "give either path or service"),
        ({"path": "a.nc", "service": "psl", "dataset": "a"}, "give either path or service"),
        ({"path": "a.nc", "dataset": "a"}, "go with service"),
        ({"service": "erdap", "dataset": "a"}, "one of erddap, psl, copernicus"),
        ({"service": "psl"}, "needs dataset"),
        ({"service": "psl", "dataset": "a", "climatology": True}, "read from path"),
        ({"service": "psl", "dataset": "a", "url": "psl.noaa.gov"}, "starts with https"),
        ({"path": "a.nc", "fallback": {"service": "psl", "dataset": "a"}}, "go with service"),
        ({"service": "psl", "dataset": "a", "fallback": {"service": "erdap", "dataset": "a"}}, "one of erddap"),
        ({"path": "a.nc", "depths_m": [100, 100.0]}, "names a depth twice"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys, mend):
    with pytest.raises(ValidationError, match=mend):
        OceanSource(variable="sst", **keys)


@pytest.mark.parametrize("column", [0, "", 1.5, True])
def test_an_indexs_column_is_a_header_or_a_number_from_one(column):
    with pytest.raises(ValidationError, match="a header in quotes or a number from 1"):
        IndexSource(path="nino.csv", column=column)
