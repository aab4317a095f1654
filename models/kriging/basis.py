"""Each field as a few spatial patterns: those that the catch is dense enough to tell apart."""

from dataclasses import dataclass

import numpy as np

from models.history import History
from models.kriging.processes import Process, process_of_field, spatial_kernels
from models.kriging.rows import Rows
from models.kriging.variances import Variances
from models.series import Floats, Ints

MOST_KNOTS = 500
MOST_PATTERNS = 1200  # a row costs their square, whatever the number of cells
LEAST_SIGNAL_TO_NOISE = 0.5
YEARS = 10  # the weight of a cell's past fishing fades over this time
LONGEST_MONTHS = 60


@dataclass(frozen=True)
class Basis:
    """The state is one coefficient per pattern, each of variance 1 and independent of the others until observed."""

    patterns: Floats  # [cell, pattern]
    field: Ints  # [pattern]
    part: Ints  # [pattern]
    decay: Floats  # [pattern] what is left after one period
    leftover: Floats  # [cell, field] the variance that the patterns miss, which counts as noise
    noise: Floats  # as in `Variances`


def fit_basis(history: History, processes: list[Process], variances: Variances, rows: Rows) -> Basis:
    """Eigenvectors of each process over the fished cells, extended to all cells by Nyström's method."""
    year = history.periods_per_year
    recency = np.exp((rows.period - rows.period[-1]) / (YEARS * year))
    fishing = np.bincount(rows.cell, recency, len(history.lat))
    fished = np.flatnonzero(fishing)
    draw = np.random.default_rng(0).exponential(size=len(fished)) / fishing[fished]
    knots = fished[np.argsort(draw)[:MOST_KNOTS]]
    weight = np.sqrt(fishing[knots] / fishing[knots].sum()).astype(np.float32)
    kernels = spatial_kernels(history, np.arange(len(history.lat)), knots)
    if len(knots) < len(fished):
        kernels[0] = 0  # a sample of cells says nothing of what is particular to the others
    rows_a_month = recency.sum() / recency[np.unique(rows.period, return_index=True)[1]].sum() * year / 12
    noise = variances.noise[rows.source].sum(axis=1).mean()

    shapes, signals = [], []
    for process, mix in zip(processes, variances.kernels.astype(np.float32), strict=True):
        values, vectors = np.linalg.eigh(np.tensordot(mix, kernels[:, knots], 1) * np.outer(weight, weight))
        values = np.maximum(values, values[-1] * 1e-5)  # below this, single precision is all rounding
        shapes.append(weight[:, None] * vectors / np.sqrt(values))
        signals.append(values * rows_a_month * min(process.months, LONGEST_MONTHS) / process.fields / noise)

    owner = process_of_field(processes)
    ranked = np.sort(np.concatenate([signals[index] for index in owner]))[::-1]
    bar = max(LEAST_SIGNAL_TO_NOISE, ranked[MOST_PATTERNS : MOST_PATTERNS + 1].sum())
    kept = [
        np.tensordot(mix, kernels, 1) @ shape[:, (signal > bar) | (signal == signal[-1])]
        for mix, shape, signal in zip(variances.kernels.astype(np.float32), shapes, signals, strict=True)
    ]
    field = np.repeat(np.arange(len(owner)), [kept[index].shape[1] for index in owner])
    leftover = variances.kernels.sum(axis=1) - np.column_stack([np.square(each).sum(axis=1) for each in kept])
    return Basis(
        patterns=np.hstack([kept[index] for index in owner]),
        field=field,
        part=np.array([each.part for each in processes])[owner[field]],
        decay=np.exp([-12 / year / each.months for each in processes])[owner[field]].astype(np.float32),
        leftover=np.maximum(leftover, 0)[:, owner].astype(np.float32),
        noise=variances.noise,
    )
