"""The Kalman filter: what is believed of the patterns' coefficients, and how a period's catch changes it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from models.kriging.basis import Basis
from models.kriging.processes import Part
from models.kriging.rows import Rows
from models.kriging.variances import noise_variance
from models.series import Floats, Ints

# The score's gain smooths other quantities too, at almost no cost. They inform the calibration.
SCORE, RATE, EFFORT, SURPRISE = QUANTITIES = range(4)
BATCH_ROWS = 128  # a period is taken in batches, so that its cost is linear in its rows
TAIL = 5  # degrees of freedom of the noise: an odd row counts for less
MOST_SURPRISE = 9


@dataclass(frozen=True)
class Estimate:
    """Of rows not yet observed."""

    quantities: Floats  # [row, quantity]
    normal: Floats  # the part of the score that is usual for the place and season
    ocean: Floats  # the part that the ocean adds
    variance: Floats  # of the score, before the noise of catching


@dataclass(frozen=True)
class Belief:
    period: int  # the newest observed
    mean: Floats  # [pattern, quantity]
    covariance: Floats

    @classmethod
    def prior(cls, basis: Basis) -> "Belief":
        size = len(basis.field)
        return cls(-1, np.zeros((size, len(QUANTITIES)), np.float32), np.eye(size, dtype=np.float32))

    def after(self, basis: Basis, rows: Rows, multipliers: Floats) -> tuple["Belief", Floats]:
        """Observe rows that share a later period. Also gives what the new belief leaves unexplained of each score."""
        decay = _decay(basis, rows.period[0] - self.period)
        mean = self.mean * decay[:, None]
        covariance = self.covariance * decay
        covariance *= decay[:, None]
        covariance[np.diag_indices_from(covariance)] += 1 - decay**2
        design = _design(basis, mean, rows.cell, multipliers)
        noise = noise_variance(basis.noise, rows.source, rows.log_effort) + _leftover(basis, rows.cell, multipliers)
        error = rows.score - design @ mean[:, SCORE]
        surprise = np.minimum(error**2 / (2 * basis.noise[0].sum() + 0.1), MOST_SURPRISE) - 1
        observed = np.column_stack([rows.score, rows.rate - 1, rows.log_effort, surprise]).astype(np.float32)
        for start in range(0, len(rows), BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            _update(mean, covariance, design[batch], observed[batch], noise[batch])
        return Belief(int(rows.period[0]), mean, covariance), rows.score - design @ mean[:, SCORE]

    def estimate(self, basis: Basis, period: int, cell: Ints, multipliers: Floats, unknown: Floats) -> Estimate:
        """`unknown` is [row, field], the variance of multipliers that are themselves forecast."""
        decay = _decay(basis, max(period - self.period, 0))
        mean = self.mean * decay[:, None]
        design = _design(basis, mean, cell, multipliers)
        carried = design * decay
        variance = np.einsum("rp,rp->r", carried @ self.covariance, carried) + design**2 @ (1 - decay**2)
        by_field = basis.patterns[cell] @ (mean[:, SCORE, None] * (basis.field[:, None] == range(unknown.shape[1])))
        return Estimate(
            quantities=design @ mean,
            normal=design @ (mean[:, SCORE] * (basis.part == Part.NORMAL)),
            ocean=design @ (mean[:, SCORE] * (basis.part == Part.OCEAN)),
            variance=np.maximum(variance, 0)
            + _leftover(basis, cell, multipliers)
            + (by_field**2 * unknown).sum(axis=1),
        )


def _decay(basis: Basis, periods: int) -> Floats:
    # Numbers too small for full precision are slow to multiply.
    return np.maximum(basis.decay ** np.float32(periods), 1e-6)


def _design(basis: Basis, mean: Floats, cell: Ints, multipliers: Floats) -> Floats:
    """[row, pattern] how each coefficient enters each row's score."""
    design = basis.patterns[cell] * multipliers[:, basis.field]
    normal = design @ (mean[:, SCORE] * (basis.part == Part.NORMAL))
    design[:, basis.part == Part.ABUNDANCE] *= normal[:, None]
    return design


def _leftover(basis: Basis, cell: Ints, multipliers: Floats) -> Floats:
    return (basis.leftover[cell] * multipliers**2).sum(axis=1)


def _update(mean: Floats, covariance: Floats, design: Floats, observed: Floats, noise: Floats) -> None:
    """In place. A row's noise is first scaled by how badly the past and the other rows predict it."""
    cross = design @ covariance
    signal = cross @ design.T
    error = observed - design @ mean
    whitener = _whitener(signal, noise)
    misfit = (whitener.T @ (whitener @ error[:, SCORE])) ** 2 / np.square(whitener).sum(axis=0)
    whitener = _whitener(signal, noise * (TAIL + misfit) / (TAIL + 1))
    gain = (whitener @ cross).T
    mean += gain @ (whitener @ error)
    blas.sgemm(-1, gain, gain, 1, covariance.T, trans_b=True, overwrite_c=True)


def _whitener(signal: Floats, noise: Floats) -> Floats:
    """The inverse Cholesky factor of the rows' covariance."""
    return lapack.strtri(np.linalg.cholesky(signal + np.diag(noise.astype(np.float32))), lower=True)[0]
