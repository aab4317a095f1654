"""Builds the table that a model declares, from what was known when it is fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from flows.forecasting.data import FisheryData
from flows.runtime.tasks import step
from models.central import central_labels
from models.habitat import training_columns
from models.history import History, Windows
from models.interface import Features, Habitat, Patch, Samples, Sequence, Tabular
from warehouse.features import tables
from warehouse.features.sequences import decomposed, thinned
from warehouse.store.database import replace as replace_rows
from warehouse.store.database import transaction

COLUMNS = ("period_start", "lat", "lon", "month", "effort", "cpue", "is_central")


@dataclass(frozen=True)
class FeatureTable:
    rows: pl.DataFrame
    samples: Samples  # the same rows, as the model takes them
    history: History  # with the pixels or windows that the model needs
    screen: pl.DataFrame | None = None


def build(
    data: FisheryData, features: Features, history: History, fit_issue: int, issues: Iterable[int]
) -> FeatureTable:
    """`issues` are those that will be forecast. All periods count as in `history`."""
    known = history.known_at(fit_issue)
    central = central_labels(known, np.arange(len(known.catch.cpue)))
    rows = tables.tabular_rows(data.fishery, data.first_period, known.catch.effort, known.catch.cpue, central)
    variables = {} if features == Tabular(ocean=False) else known.ocean

    def ocean_of(rows: pl.DataFrame, names: Iterable[str]) -> dict[str, pl.Series]:
        return {name: tables.ocean_column(rows, variables[name].values, variables[name].is_normal) for name in names}

    names, screen, windows, extra = list(variables), None, None, {}
    habitat = {}
    if isinstance(features, Habitat):
        rows = rows.filter(pl.col("step") > pl.col("step").max() - features.years * history.periods_per_year)
        habitat = training_columns(known.for_training(), rows["step"].to_numpy(), rows["cell"].to_numpy())
        extra = {name: pl.lit(pl.Series(column, nan_to_null=True)) for name, column in habitat.items()}
    elif isinstance(features, Patch):
        history = data.with_pixels(history, features)
        assert history.pixels
        cells = rows["cell"].to_numpy()
        extra = {
            "field": pl.lit(data.layer(features).name),
            "patch_row": pl.lit(history.pixels.rows[cells]),
            "patch_column": pl.lit(history.pixels.columns[cells]),
        }
    elif isinstance(features, Sequence):
        screen = tables.screen(rows, ocean_of(rows, names))
        names = screen.filter("is_kept")["variable"].to_list()
        rows = thinned(rows, features.most_samples, history.periods_per_year)
        windows = _windows(data, features, history, rows["step"].to_numpy(), rows["cell"].to_numpy())
        extra = {"modes": pl.lit(pl.Series(windows.modes)), "is_filled": pl.lit(pl.Series(windows.is_filled))}
        origins = np.unique([history.known_at(issue).catch.end - 1 for issue in issues]).astype(int)
        sea = np.flatnonzero(history.is_sea)
        newest = _windows(data, features, history, np.repeat(origins, len(sea)), np.tile(sea, len(origins)))
        history = replace(history, windows=newest)

    ocean = ocean_of(rows, names)
    samples = Samples(
        period=rows["step"].to_numpy(),
        cell=rows["cell"].to_numpy(),
        effort=rows["effort"].to_numpy(),
        cpue=rows["cpue"].to_numpy(),
        is_central=rows["is_central"].to_numpy(),
        ocean={name: column.to_numpy() for name, column in ocean.items()},
        windows=windows,
        habitat=habitat,
    )
    return FeatureTable(rows.select(COLUMNS).with_columns(**ocean, **extra), samples, history, screen)


@step("features", "features.{model} for {data.title}")
def materialize(data: FisheryData, model: str, table: FeatureTable) -> None:
    from validation.outputs import check_features

    run = data.run
    run.judge(data.name, check_features(model, table.rows, data.calendar.start(data.last_issue)))
    with transaction(run.db):
        tables.store_table(run.db, model, data.name, table.rows)
        if table.screen is not None:
            replace_rows(run.db, "features.factor_screen", table.screen, fishery=data.name)


def _windows(
    data: FisheryData, features: Sequence, history: History, origins: np.ndarray, cells: np.ndarray
) -> Windows:
    modes, is_filled = decomposed(data.run.db, history.catch.cpue, origins, cells, features.window, features.modes)
    return Windows(origins, cells, modes[:, -features.steps :], is_filled[:, -features.steps :])
