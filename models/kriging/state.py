"""The Kalman filter's state: the posterior of the patterns' coefficients, and how a period's catch changes it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, lapack

from models.kriging.basis import Basis
from models.kriging.observation import Linearised, most_believable
from models.kriging.rows import Rows
from models.series import Floats, Ints

BATCH_ROWS = 128  # a period is taken in batches, so that its cost is linear in its rows
MOST_STEPS = 20
TOLERANCE = 0.1
# The filter takes rows' errors as independent, but the same boats fish neighbouring cells and months.
DESIGN_EFFECT = 1.5


@dataclass(frozen=True)
class State:
    period: int  # the newest observed
    mean: Floats  # [pattern]
    covariance: Floats

    @classmethod
    def prior(cls, basis: Basis) -> "State":
        size = len(basis.field)
        return cls(-1, np.zeros(size, np.float32), np.eye(size, dtype=np.float32))

    def after(self, basis: Basis, rows: Rows, multipliers: Floats) -> "State":
        """Observe rows that share a later period."""
        decay = self._decay(basis, rows.period[0])
        mean, covariance = self.mean * decay, self.covariance * decay
        covariance *= decay[:, None]
        covariance[np.diag_indices_from(covariance)] += 1 - decay**2
        for start in range(0, len(rows), BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            _update(mean, covariance, basis, rows[batch], multipliers[batch])
        return State(int(rows.period[0]), mean, covariance)

    def mean_at(self, basis: Basis, period: int) -> Floats:
        return self.mean * self._decay(basis, period)

    def variance_at(self, basis: Basis, period: int, design: Floats) -> Floats:
        decay = self._decay(basis, period)
        carried = design * decay
        return np.maximum(np.einsum("rp,rp->r", carried @ self.covariance, carried), 0) + design**2 @ (1 - decay**2)

    def _decay(self, basis: Basis, period: int | Ints) -> Floats:
        # Numbers too small for full precision are slow to multiply.
        return np.maximum(basis.decay ** np.float32(max(period - self.period, 0)), 1e-6)


def _update(mean: Floats, covariance: Floats, basis: Basis, rows: Rows, multipliers: Floats) -> None:
    """In place, by Laplace's approximation: Newton steps among the rows find the mode, then all the state follows."""
    design, leftover = basis.design(rows.area, multipliers), basis.leftover_of(rows.area, multipliers)
    cross = design @ covariance
    signal, prior = cross @ design.T, design @ mean
    predictor, dispersion = prior, basis.dispersion[rows.source].T
    highest = most_believable(prior, signal.diagonal().clip(0) + leftover, rows, dispersion)
    rows, doubt = replace(rows, rate=np.minimum(rows.rate, highest)), np.maximum(rows.uncapped / highest, 1)
    for _ in range(MOST_STEPS):
        local = Linearised.near(predictor, rows)
        noise = local.count_noise + (dispersion * local.noise_parts).sum(axis=0) + leftover
        noise = DESIGN_EFFECT * noise * doubt / local.damping
        factor = np.linalg.cholesky(signal + np.diag(noise)).astype(np.float32)
        weights = lapack.spotrs(factor, predictor + local.residual / local.damping - prior, lower=True)[0]
        before, predictor = predictor, prior + signal @ weights
        if np.abs(predictor - before).max() < TOLERANCE:
            break
    mean += weights @ cross
    gain = (lapack.strtri(factor, lower=True)[0] @ cross).T
    blas.sgemm(-1, gain, gain, 1, covariance.T, trans_b=True, overwrite_c=True)
