"""A Tweedie GLMM with a log link and crossed random effects, fitted by penalised quasi-likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import inv
from scipy.sparse.linalg import LinearOperator, cg

from models.series import Floats, Ints

ROUNDS = 10
TRIAL_DRAWS = 3  # simulated data sets, which show how much of each variance the data could recover
FIRST_VARIANCES = {"field": 0.1, "factor": 1.0}  # a factor that started small would leave its effect to the field
PRIOR_VARIANCE = 0.03
TAIL_DEGREES = 4  # factors follow Student's t, so that an exceptional boat is not shrunk to the fleet
LEAST_DISPERSION = 0.003
MOST_PEARSON = 50
EXACT_EFFECTS = 800
TOLERANCE = 3e-3
MOST_ITERATIONS = 300


@dataclass(frozen=True)
class Rates:
    """They average about 1. The variance is `grain` times the mean, plus a dispersion times mean^1.5 over `size`."""

    rate: Floats
    grain: Floats  # the rate that one fish or school would give
    size: Floats


@dataclass(frozen=True)
class Posterior:
    """On the log scale. Column 0 is the mode, and any others are draws."""

    field: Floats  # [place, 1 + draw]
    factors: list[Floats]  # each [level, 1 + draw]


def fit_glmm(terms: list[Ints], place: Ints, factors: list[Ints], rates: Rates, draws: int) -> Posterior:
    """The field at each place is the sum of its `terms`' effects, and each row has a place and a level of each factor.

    Codes count from 0.
    """
    counts = [int(codes.max()) + 1 for codes in (*terms, *factors)]
    owner, split, places = np.repeat(np.arange(len(counts)), counts), sum(counts[: len(terms)]), len(terms[0])
    # Rows reach the field through their place, so an iteration's cost hardly grows with the number of terms.
    rows = _indicators([place, *factors], [places, *counts[len(terms) :]])
    effects = sparse.block_diag([_indicators(terms, counts[: len(terms)]), sparse.eye_array(len(owner) - split)], "csr")
    is_factor = np.arange(len(owner)) >= split
    scales = np.repeat(list(FIRST_VARIANCES.values()), [len(terms), len(factors)])
    variance, dispersion, rate = scales[owner], 1.0, rates.rate
    solution: Floats = np.zeros((len(owner), 1 + TRIAL_DRAWS))
    predictor = np.zeros(len(rate))

    def noise_of(mean: Floats) -> Floats:
        return rates.grain * mean + dispersion * mean**1.5 / rates.size

    def solve(start: Floats) -> tuple[Floats, Floats]:
        """A Newton step for the mode, and the errors of fits to simulated data; also the effects simulated."""
        mean, random = np.exp(predictor), np.random.default_rng(0)
        damping = np.maximum((rate / mean + 1) / 2, 1)  # shortens the step toward a catch far above the guess
        weight, response = damping * mean**2 / noise_of(mean), predictor + (rate / mean - 1) / damping
        truth = np.sqrt(variance)[:, None] * random.standard_normal((len(owner), start.shape[1] - 1))
        noises = (np.sqrt(weight) * random.standard_normal(len(rate)) for _ in truth.T)
        pulls = effects.T @ np.column_stack([rows.T @ (weight * response), *(rows.T @ noise for noise in noises)])
        pulls[:, 1:] -= truth / variance[:, None]
        return _ridge(effects, rows.T @ (rows * weight[:, None]), 1 / variance, pulls, start), truth

    for turn in range(ROUNDS):
        solution, truth = solve(solution)
        mode, predictor = solution[:, 0], rows @ (effects @ solution[:, 0])
        if not 0 < turn < ROUNDS - 1:
            continue
        used = np.bincount(owner, mode**2 / variance)
        freedom = np.bincount(owner, np.mean((truth + solution[:, 1:]) ** 2, axis=1) / variance)
        scales = (scales * used + PRIOR_VARIANCE) / (freedom + 1)
        variance = np.where(is_factor, (TAIL_DEGREES * scales[owner] + mode**2) / TAIL_DEGREES, scales[owner])
        mean = np.exp(predictor)
        pearson = np.minimum((rate - mean) ** 2 / noise_of(mean), MOST_PEARSON).sum()
        excess = (pearson + 1) / (max(len(rate) - freedom.sum(), len(rate) / 10) + 1)
        dispersion = max(dispersion * excess, LEAST_DISPERSION)

    found = solution[:, :1]
    if draws:
        errors = solve(np.column_stack([found, np.zeros((len(owner), draws))]))[0][:, 1:]
        found = np.column_stack([found, found + errors])
    field, *levels = np.split(effects @ found, np.cumsum([places, *counts[len(terms) : -1]]))
    return Posterior(field, levels)


def _indicators(columns: list[Ints], counts: list[int]) -> sparse.csr_array:
    indices = np.column_stack(columns) + np.cumsum([0, *counts[:-1]])
    starts = np.arange(0, indices.size + 1, len(columns))
    return sparse.csr_array((np.ones(indices.size), indices.ravel(), starts), (len(indices), sum(counts)))


def _ridge(effects: sparse.csr_array, gram: sparse.sparray, penalty: Floats, pulls: Floats, start: Floats) -> Floats:
    """Solves (E'GE + penalty) x = pulls for all columns at once, by conjugate gradients.

    Effects that hold much data can stand in for one another, which stalls it. So those are preconditioned exactly.
    """
    back, gram = effects.T.tocsr(), gram.tocsr()
    diagonal = back @ gram.diagonal() + penalty
    exact = np.argsort(penalty / diagonal, kind="stable")[:EXACT_EFFECTS]
    inverse = inv((back[exact] @ gram @ back[exact].T).toarray() + np.diag(penalty[exact]), assume_a="pos")

    def times(values: Floats) -> Floats:
        return back @ (gram @ (effects @ values)) + penalty[:, None] * values

    def guess(residuals: Floats) -> Floats:
        values = residuals / diagonal[:, None]
        values[exact] = inverse @ residuals[exact]
        return values

    def flattened(function: Callable[[Floats], Floats]) -> LinearOperator:
        return LinearOperator((pulls.size,) * 2, lambda flat: function(flat.reshape(pulls.shape)).ravel(), dtype=float)

    limit = TOLERANCE * float(np.linalg.norm(pulls[:, 1:]))
    options = {"rtol": 0, "atol": limit, "maxiter": MOST_ITERATIONS, "M": flattened(guess)}
    return cg(flattened(times), pulls.ravel(), start.ravel(), **options)[0].reshape(pulls.shape)
