"""The parts of a protocol that the papers share: years, the split, the lookup table and the metrics."""

from dataclasses import replace

import numpy as np

from models.history import History
from models.interface import CannotTrain, Samples
from models.series import Bools, Floats, Ints

FIRST_YEAR, TEST_YEAR = 2000, 2015
FEWEST_SAMPLES = 50


def years_of(samples: Samples, history: History) -> Ints:
    return history.first_year + samples.period // history.periods_per_year


def papers_years(samples: Samples, history: History) -> tuple[Samples, Bools]:
    """The samples of 2000-2015 and which are of 2015; or, without those years, all and which are of the last."""
    years = years_of(samples, history)
    is_used = (years >= FIRST_YEAR) & (years <= TEST_YEAR)
    if not {TEST_YEAR - 1, TEST_YEAR} <= set(np.unique(years)):
        is_used[:] = True
    is_test = years[is_used] == years[is_used].max(initial=0)
    if (~is_test).sum() < FEWEST_SAMPLES:
        raise CannotTrain(f"the study tests on the last year and needs {FEWEST_SAMPLES} samples from earlier ones")
    return subset(samples, is_used), is_test


def subset(samples: Samples, keep: Bools) -> Samples:
    columns = {name: getattr(samples, name)[keep] for name in ("period", "cell", "effort", "cpue", "is_central")}
    return replace(samples, **columns, ocean={name: values[keep] for name, values in samples.ocean.items()})


def set_aside(among: Bools, share: float, seed: int) -> Bools:
    """That share of the rows, at random."""
    chosen = np.random.default_rng(seed).permutation(np.flatnonzero(among))[: round(share * among.sum())]
    return np.isin(np.arange(len(among)), chosen)


def lookup(cell: Ints, month: Ints, values: np.ndarray, is_training: Bools) -> Floats:
    """Each row's training mean for its cell and month; failing that for its cell; failing that for all."""
    estimate = np.full(len(cell), values[is_training].mean())
    for key in (cell, cell * 13 + month):
        sums, counts = (np.bincount(key, weights)[key] for weights in (values * is_training, is_training))
        np.divide(sums, counts, out=estimate, where=counts > 0)
    return estimate


def class_scores(is_central: Bools, is_named: Bools) -> dict[str, float]:
    hits, share = (is_central & is_named).sum(), is_central.mean()
    precision = hits / np.maximum(is_named.sum(), 1)
    other_precision = (~is_central & ~is_named).sum() / np.maximum((~is_named).sum(), 1)
    return {
        "central_recall": hits / np.maximum(is_central.sum(), 1),
        "accuracy": (is_central == is_named).mean(),
        "precision": precision,
        "f1": 2 * hits / np.maximum(is_central.sum() + is_named.sum(), 1),
        "overall_precision": share * precision + (1 - share) * other_precision,
    }


def error_scores(observed: Floats, estimated: Floats) -> dict[str, float]:
    errors = estimated - observed
    return {"mae": abs(errors).mean(), "rmse": np.sqrt(np.square(errors).mean())}
