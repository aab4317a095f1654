"""Apart from `calendar`, so that the report need not import Polars."""

NORMAL_YEARS = 10  # of catch: what climatology averages, and so what counts as a cell's fishing history
