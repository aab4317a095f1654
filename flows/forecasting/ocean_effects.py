"""Stores what each ocean variable does to the forecast that is served."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from flows.forecasting.data import FisheryData
from models.ocean_effects import OceanEffects
from models.registry import ENSEMBLE
from models.series import Ints
from warehouse.rows import with_places
from warehouse.store.database import delete, insert


def store_effects(data: FisheryData, targets: Ints, effects: Mapping[str, OceanEffects]) -> None:
    """`effects` are by model, and `targets` count as in the history."""
    db, periods = data.run.db, data.first_period + targets
    key = {"fishery": data.name, "issued": data.calendar.start(data.last_issue)}
    for table in ("ocean_parts", "response_curves"):
        delete(db, table, fishery=data.name)
    for model, own in effects.items():
        for variable, (value, cpue) in own.curves.items():
            about = {"model": model, "variable": variable, "target_start": data.calendar.start(int(periods[0]))}
            insert(db, "response_curves", pl.DataFrame({"value": value, "cpue": cpue}), **key, **about)
        for variable, part in own.parts.items() if model == ENSEMBLE else ():
            rows = pl.DataFrame(
                {"period": np.repeat(periods, len(own.cells)), "cell": np.tile(own.cells, len(periods))}
            )
            lead = pl.col("period") - data.last_issue + 1
            rows = with_places(rows, data.fishery).select("lat", "lon", lead=lead, ocean_part=part.ravel())
            insert(db, "ocean_parts", rows, **key, variable=variable)
