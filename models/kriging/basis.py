"""Each field as a few spatial patterns: those that the catch is dense enough to tell apart."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models.history import History
from models.kriging.processes import Process, process_of_field, spatial_kernels
from models.kriging.rows import Rows
from models.kriging.variances import Variances
from models.sea import detours
from models.series import Bools, Floats, Ints

MOST_KNOTS = 500
MOST_PATTERNS = 700  # a row costs their square, whatever the number of cells
LEAST_SIGNAL_TO_NOISE = 0.25
YEARS = 10  # the weight of a cell's past fishing fades over this time
LONGEST_MONTHS = 60
UNFISHED_INTEREST = 0.1
CHUNK_CELLS = 1000


@dataclass(frozen=True)
class Basis:
    """The state is one coefficient per pattern, each of variance 1 and independent of the others until observed."""

    patterns: Floats  # [area, pattern]
    field: Ints  # [pattern]
    is_recent: Bools  # [pattern]
    decay: Floats  # [pattern] what is left after one period
    leftover: Floats  # [area, field] the variance that the patterns miss, which counts as noise
    dispersion: Floats  # as in `Variances`

    def design(self, area: Ints, multipliers: Floats) -> Floats:
        """[row, pattern] how each coefficient enters each row's predictor."""
        return self.patterns[area] * multipliers[:, self.field]

    def leftover_of(self, area: Ints, multipliers: Floats) -> Floats:
        return (self.leftover[area] * multipliers**2).sum(axis=1)


def fit_basis(history: History, processes: list[Process], variances: Variances, rows: Rows, areas: csr_array) -> Basis:
    """Eigenvectors of each process over the fished cells, extended to all cells by Nyström's method."""
    year = history.periods_per_year
    recency = np.exp((rows.period - rows.period[-1]) / (YEARS * year))
    # Rarely fished cells keep a say, since fleets open new grounds.
    interest = np.sqrt(np.bincount(rows.area, recency, areas.shape[0]) @ areas)
    if np.count_nonzero(history.is_sea) <= MOST_KNOTS:
        interest += UNFISHED_INTEREST * interest[interest > 0].mean() * history.is_sea
    candidates = np.flatnonzero(interest)
    draw = np.random.default_rng(0).exponential(size=len(candidates)) / interest[candidates]
    knots = candidates[np.argsort(draw)[:MOST_KNOTS]]
    weight = np.sqrt(interest[knots] / interest[knots].sum()).astype(np.float32)
    mixes = variances.kernels.astype(np.float32)
    if len(knots) < len(candidates):
        mixes[:, 0] = 0  # a sample of cells says nothing of what is particular to the others
    rows_a_month = recency.sum() / recency[np.unique(rows.period, return_index=True)[1]].sum() * year / 12

    detour = detours(history, knots)
    kernels = spatial_kernels(history, knots, knots, detour[knots]) * np.outer(weight, weight)
    shapes, signals = [], []
    months_fished = len(np.unique(rows.period)) * 12 / year
    for process, mix in zip(processes, mixes, strict=True):
        values, vectors = np.linalg.eigh(np.tensordot(mix, kernels, 1))
        values = np.maximum(values, values[-1] * 1e-5)  # below this, single precision is all rounding
        shapes.append(weight[:, None] * vectors / np.sqrt(values))
        monthly = values * rows_a_month / process.fields / variances.noise
        # A lasting pattern gathers more rows, but the brief ones are what the next month depends on.
        is_seen = monthly * min(process.months, months_fished) > LEAST_SIGNAL_TO_NOISE
        signals.append(monthly * np.sqrt(min(process.months, LONGEST_MONTHS)) * (is_seen | (values == values[-1])))

    owner = process_of_field(processes)
    ranked = np.sort(np.concatenate([signals[index] for index in owner]))[::-1]
    bar = ranked[MOST_PATTERNS : MOST_PATTERNS + 1].sum()
    shapes = [shape[:, (signal > bar) | (signal == signal[-1])] for shape, signal in zip(shapes, signals, strict=True)]
    kept = _extend(history, knots, detour, mixes, shapes)
    field = np.repeat(np.arange(len(owner)), [kept[index].shape[1] for index in owner])
    leftover = variances.kernels.sum(axis=1) - np.column_stack([np.square(each).sum(axis=1) for each in kept])
    return Basis(
        patterns=areas @ np.hstack([kept[index] for index in owner]),
        field=field,
        is_recent=np.array([each.is_recent for each in processes])[owner[field]],
        decay=np.exp([-12 / year / each.months for each in processes])[owner[field]].astype(np.float32),
        leftover=areas**2 @ np.maximum(leftover, 0)[:, owner].astype(np.float32),
        dispersion=variances.dispersion,
    )


def _extend(history: History, knots: Ints, detour: Floats, mixes: Floats, shapes: list[Floats]) -> list[Floats]:
    """Each process's patterns as [cell, pattern]."""
    chunks = []
    for cells in np.array_split(np.arange(len(history.lat)), len(history.lat) // CHUNK_CELLS + 1):
        covariances = np.tensordot(mixes, spatial_kernels(history, cells, knots, detour[cells]), 1)
        chunks.append([covariance @ shape for covariance, shape in zip(covariances, shapes, strict=True)])
    return [np.vstack(pieces) for pieces in zip(*chunks, strict=True)]
