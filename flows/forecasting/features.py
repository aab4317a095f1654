"""Builds the table that a model declares, from what was known when it is fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from flows.runtime.run import current_run
from flows.runtime.tasks import step
from models.central import central_labels
from models.habitat import training_columns
from models.history import History, Windows
from models.interface import AllCatch, Features, Habitat, Patch, Samples, Sequence, Tabular
from models.kriging.squares import footprints, middle_cells
from warehouse.config.fishery import Fishery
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


@step("features", "features of {title}")
def build_features(
    title: str,
    fishery: Fishery,
    first_period: int,
    features: Features,
    history: History,
    fit_issue: int,
    issues: list[int],
) -> FeatureTable:
    """`issues` are those that will be forecast. They count as in `history`, which has its pixels if it needs any."""
    known = history.known_at(fit_issue)
    central = central_labels(known, np.arange(len(known.catch.cpue)))
    rows = tables.tabular_rows(fishery, first_period, known.catch.effort, known.catch.cpue, central)
    if not isinstance(features, AllCatch):
        rows = rows.filter(pl.col("month").is_in(fishery.months))
    variables = {} if features == Tabular(ocean=False) else known.ocean

    def ocean_of(rows: pl.DataFrame, names: Iterable[str]) -> dict[str, pl.Series]:
        return {name: tables.ocean_column(rows, variables[name].values, variables[name].is_normal) for name in names}

    names, screen, windows, extra = list(variables), None, None, {}
    habitat = {}
    if isinstance(features, AllCatch):
        rows = _with_support(rows, fishery, first_period, known)
        extra = {"support": pl.lit(pl.Series([None, *known.support], dtype=pl.String).gather(rows["source"]))}
        for name, index in known.indices.items():
            extra[f"index_{name}"] = pl.lit(
                tables.ocean_column(rows.with_columns(cell=0), index.values[:, None], False)
            )
    elif isinstance(features, Habitat):
        rows = rows.filter(pl.col("step") > pl.col("step").max() - features.years * history.periods_per_year)
        habitat = training_columns(known.for_training(), rows["step"].to_numpy(), rows["cell"].to_numpy())
        extra = {name: pl.lit(pl.Series(column, nan_to_null=True)) for name, column in habitat.items()}
    elif isinstance(features, Patch):
        assert history.pixels
        cells = rows["cell"].to_numpy()
        extra = {
            "field": pl.lit(history.pixels.name),
            "patch_row": pl.lit(history.pixels.rows[cells]),
            "patch_column": pl.lit(history.pixels.columns[cells]),
        }
    elif isinstance(features, Sequence):
        screen = tables.screen(rows, ocean_of(rows, names))
        names = screen.filter("is_kept")["variable"].to_list()
        rows = thinned(rows, features.most_samples, history.periods_per_year)
        windows = _windows(features, history, rows["step"].to_numpy(), rows["cell"].to_numpy())
        extra = {"modes": pl.lit(pl.Series(windows.modes)), "is_filled": pl.lit(pl.Series(windows.is_filled))}
        origins = np.unique([history.known_at(issue).catch.end - 1 for issue in issues]).astype(int)
        sea = np.flatnonzero(history.is_sea)
        newest = _windows(features, history, np.repeat(origins, len(sea)), np.tile(sea, len(origins)))
        history = replace(history, windows=newest)

    ocean = ocean_of(rows, names)
    samples = Samples(
        period=rows["step"].to_numpy(),
        cell=rows.get_column("square", default=rows["cell"]).to_numpy(),
        effort=rows["effort"].to_numpy(),
        cpue=rows["cpue"].to_numpy(),
        is_central=rows["is_central"].fill_null(False).to_numpy(),
        ocean={name: column.to_numpy() for name, column in ocean.items()},
        windows=windows,
        habitat=habitat,
        source=rows["source"].to_numpy() if isinstance(features, AllCatch) else 0,
    )
    return FeatureTable(rows.select(COLUMNS).with_columns(**ocean, **extra), samples, history, screen)


@step("store features", "check and store the features of {title}")
def store_features(title: str, name: str, model: str, table: FeatureTable, issued: date) -> None:
    from validation.outputs import check_features

    run = current_run()
    run.judge(name, check_features(model, table.rows, issued))
    with transaction(run.db):
        tables.store_table(run.db, model, name, table.rows)
        if table.screen is not None:
            replace_rows(run.db, "features.factor_screen", table.screen, fishery=name)


def _with_support(own: pl.DataFrame, fishery: Fishery, first_period: int, known: History) -> pl.DataFrame:
    """A coarse `square` stands at the cell in its middle, whose ocean it gets."""
    parts = [own.with_columns(source=0, square="cell")]
    for source, catch in enumerate(known.support.values(), 1):
        middles = middle_cells(known, footprints(known, [catch]))[-catch.cpue.shape[1] :]
        rows = tables.tabular_rows(fishery, first_period, catch.effort, catch.cpue, cells=middles)
        parts.append(rows.with_columns(source=source, square=np.nonzero(np.isfinite(catch.cpue))[1]))
    return pl.concat(parts, how="diagonal_relaxed")


def _windows(features: Sequence, history: History, origins: np.ndarray, cells: np.ndarray) -> Windows:
    modes, is_filled = decomposed(current_run().db, history.catch.cpue, origins, cells, features.window, features.modes)
    return Windows(origins, cells, modes[:, -features.steps :], is_filled[:, -features.steps :])
