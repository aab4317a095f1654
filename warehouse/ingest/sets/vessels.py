"""The three-vessel rule: a catch figure that rests on fewer may not leave home."""

from datetime import date

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.strata import HAS_VESSELS, UNKNOWN, VESSEL, strata_of
from warehouse.store.database import Database, scalar

FEWEST_VESSELS = 3


def vessels_of(db: Database, fishery: Fishery, since: date = date.min, before: date = date.max) -> pl.DataFrame:
    """By `period` and `cell`, the named `vessels` behind the fishery's own catch, and the `sets` that count as one.

    In a logbook that names its vessels, the sets with a blank may all be one boat's, and so count for nothing.
    """
    source, vessel = f"catch.{fishery.catch}", pl.col("level 0")
    sets = pl.col("sets").sum() * (not scalar(db, HAS_VESSELS, [source]))
    strata = strata_of(db, source, fishery, [VESSEL], since, before)
    return strata.group_by("period", "cell").agg(sets, vessels=vessel.filter(~vessel.is_in([UNKNOWN, ""])))


def too_few_vessels(is_counted: pl.Expr | None = None) -> pl.Expr:
    """Over a group of such rows, or those of them that count."""
    vessels, sets = pl.col("vessels"), pl.col("sets")
    if is_counted is not None:
        vessels, sets = vessels.filter(is_counted), sets.filter(is_counted)
    return vessels.list.explode().drop_nulls().n_unique() + sets.sum() < FEWEST_VESSELS
