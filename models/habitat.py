"""The columns from which a habitat model learns: place, season, ocean, and the catch known some months before."""

from collections.abc import Callable

import numpy as np

from models.covariates import FADING_YEARS, CatchSums, Covariates, effort_weight
from models.history import OLDEST_CATCH_MONTHS, OLDEST_OCEAN_MONTHS, History
from models.interface import OceanResponse, Samples
from models.series import Floats, Ints, joined

MOST_ORIGINS = 180

Columns = dict[str, Floats]


def training_columns(history: History, period: Ints, cell: Ints) -> Columns:
    """Each row is described as a forecast of it would have been, from catch of an age drawn at random."""
    random, month = np.random.default_rng(0), history.periods_per_year / 12
    age = np.exp(random.uniform(0, np.log(OLDEST_CATCH_MONTHS * month), len(period))).astype(int)
    fished = np.unique(period)
    origins = np.append(fished[0] - 1, fished[:: -(-len(fished) // MOST_ORIGINS)])
    # A row too early for its age takes the oldest catch there is.
    origin = origins[np.maximum(np.searchsorted(origins, period - age, "right") - 1, period > fished[0])]
    lead = random.integers(int(OLDEST_OCEAN_MONTHS * month), size=len(period)) + 1

    sums, order = CatchSums(history), np.argsort(origin, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(origin[order])) + 1)
    parts = [sums.up_to(origin[rows[0]]).at(history.month_of(period[rows]), cell[rows]) for rows in groups]
    back = np.argsort(order)
    catch = {name: column[back] for name, column in joined(parts).items()}
    return (
        _place(history, period, cell, origin) | catch | _ocean(history, period, cell, np.maximum(origin, period - lead))
    )


def forecast_columns(history: History, targets: Ints) -> tuple[Columns, Columns, Columns]:
    """[target × cell] as things are, then with an ordinary ocean, then with an ordinary run of catch as well."""
    covariates = CatchSums(history).up_to(history.catch.end - 1)
    period, cell, known = _without_ocean(history, covariates, targets, np.arange(len(history.lat)))
    without_ocean = known | _ocean(history, period, cell, None)
    normal = without_ocean | dict.fromkeys(covariates.runs, np.ones(len(cell)))
    return known | _ocean(history, period, cell, period), without_ocean, normal


def response_of(cpue_of: Callable[[Floats], Floats], history: History) -> OceanResponse:
    """`cpue_of` takes the columns as a matrix."""
    history = history.with_sets_so_far()
    covariates = CatchSums(history).up_to(history.catch.end - 1)

    def cpue_under(ocean: History, targets: Ints, cells: Ints) -> Floats:
        period, cell, known = _without_ocean(history, covariates, targets, cells)
        return cpue_of(as_matrix(known | _ocean(ocean, period, cell, period))).reshape(len(targets), -1)

    return cpue_under


def sample_weights(samples: Samples, history: History) -> Floats:
    years_old = (samples.period.max() - samples.period) / history.periods_per_year
    return effort_weight(samples.effort / np.median(samples.effort), history.catch) * np.exp(-years_old / FADING_YEARS)


def as_matrix(columns: Columns) -> Floats:
    return np.column_stack(list(columns.values()))


def _without_ocean(history: History, covariates: Covariates, targets: Ints, cells: Ints) -> tuple[Ints, Ints, Columns]:
    period, cell = np.repeat(targets, len(cells)), np.tile(cells, len(targets))
    place = _place(history, period, cell, history.catch.end - 1)
    return period, cell, place | covariates.at(history.month_of(period), cell)


def _place(history: History, period: Ints, cell: Ints, origin: Ints | int) -> Columns:
    angle = 2 * np.pi * (period % history.periods_per_year) / history.periods_per_year
    return {
        "north": history.lat[cell],
        "east": history.lon[cell],
        "season_cos": np.cos(angle),
        "season_sin": np.sin(angle),
        "catch_age": np.minimum((period - origin) * 12 / history.periods_per_year, OLDEST_CATCH_MONTHS),
    }


def _ocean(history: History, period: Ints, cell: Ints, newest: Ints | None) -> Columns:
    """As expected from the periods up to `newest`; with None, the normal."""
    columns: Columns = {}
    for name, series in history.ocean.items():
        anomaly = np.zeros(len(cell)) if newest is None else np.multiply(*series.last_anomaly(period, cell, newest))
        columns[f"expected_{name}"] = series.normal[period % history.periods_per_year, cell] + anomaly
        if not series.is_normal:
            columns[f"anomaly_{name}"] = anomaly
    return columns
