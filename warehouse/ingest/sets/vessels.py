"""The three-vessel rule: a catch figure that rests on fewer may not leave home."""

from datetime import date

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.strata import UNKNOWN, VESSEL, strata_of
from warehouse.store.database import Database

FEWEST_VESSELS = 3


def vessels_of(db: Database, fishery: Fishery, since: date = date.min, before: date = date.max) -> pl.DataFrame:
    """By `period` and `cell`, the named `vessels` behind the fishery's own catch, and the number of `sets`."""
    strata, vessel = strata_of(db, f"catch.{fishery.catch}", fishery, [VESSEL], since, before), pl.col("level 0")
    named = vessel.filter(~vessel.is_in([UNKNOWN, ""]))
    return strata.group_by("period", "cell").agg(pl.col("sets").sum(), vessels=named)


def too_few_vessels(is_counted: pl.Expr | None = None) -> pl.Expr:
    """Over a group of such rows, or those of them that count. Where none names a vessel, each set counts as one."""
    vessels, sets = pl.col("vessels"), pl.col("sets")
    if is_counted is not None:
        vessels, sets = vessels.filter(is_counted), sets.filter(is_counted)
    named = vessels.list.explode().drop_nulls().n_unique()
    return pl.when(named > 0).then(named).otherwise(sets.sum()) < FEWEST_VESSELS
