"""How much each process varies at each spatial scale, by the likelihood of a few blocks of neighbouring rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from models.history import History
from models.kriging.observation import Linearised
from models.kriging.processes import KERNELS, Process, process_of_field, spatial_kernels
from models.kriging.rows import Rows
from models.kriging.squares import thinned
from models.series import Floats, Ints

BLOCKS = 8
BLOCK_ROWS = 350
CELLS_OF_A_SQUARE = 9
ROUNDS = 10
LONGEST_STEP = 1.5
VARIANCE_YEARS = 15
PRIOR_DISPERSION = 0.1
PRIOR_STRENGTH = 0.3  # in degrees of freedom
LEAST_DISPERSION = 0.003  # keeps single precision safe on data with no noise


@dataclass(frozen=True)
class Variances:
    kernels: Floats  # [process, kernel]
    dispersion: Floats  # [source, 2]: a constant part, and one inverse to effort
    noise: float  # the variance with which a typical row observes the predictor


def fit_variances(
    history: History, processes: list[Process], rows: Rows, multipliers: Floats, areas: csr_array
) -> Variances:
    """The covariance is linear in the variances, so each is scaled by how much of it the data use (MacKay's update)."""
    sources = int(rows.source.max()) + 1
    areas = thinned(areas, CELLS_OF_A_SQUARE)
    blocks = [_Block(history, processes, rows[at], multipliers[at], sources, areas) for at in _blocks(history, rows)]
    prior = np.concatenate([*(each.priors for each in processes), np.full(2 * sources, PRIOR_DISPERSION)])
    split = len(processes) * KERNELS

    def unpack(flat: Floats) -> tuple[Floats, Floats]:
        return flat[:split].reshape(-1, KERNELS), np.maximum(flat[split:], LEAST_DISPERSION).reshape(-1, 2)

    flat = prior
    for _ in range(ROUNDS):
        used, offered = np.sum([block.evidence(*unpack(flat)) for block in blocks], axis=0).clip(0)
        flat = (flat**2 * used + PRIOR_STRENGTH * prior) / (flat * offered + PRIOR_STRENGTH)
    return Variances(*unpack(flat), 1 / np.mean([np.mean(1 / block.noise) for block in blocks]))


def _blocks(history: History, rows: Rows) -> list[Ints]:
    """Rows near a random one: in turn a long series of a few cells, a compact lump, a wide map, and a loose cloud."""
    pool = np.flatnonzero(rows.period > rows.period[-1] - VARIANCE_YEARS * history.periods_per_year)
    if len(pool) <= 2 * BLOCK_ROWS:
        return [pool]
    random = np.random.default_rng(0)
    lat, lon, period = history.lat[rows.cell[pool]], history.lon[rows.cell[pool]], rows.period[pool]
    blocks: list[Ints] = []
    for turn, centre in enumerate(random.integers(len(pool), size=BLOCKS)):
        far = np.hypot(lat - lat[centre], (lon - lon[centre]) / 2) / history.cell_degrees + 0.5
        apart = np.abs(period - period[centre]) * 12 / history.periods_per_year + 0.5
        loose = far * apart**0.3 * random.random(len(pool)) ** 0.7
        distance = (far + apart / 60, far + apart / 6, far / 6 + apart, loose)[turn % 4]
        blocks.append(pool[np.argpartition(distance, BLOCK_ROWS)[:BLOCK_ROWS]])
    return blocks


class _Block:
    """The covariances of some rows, as one triangle of pairs."""

    def __init__(
        self,
        history: History,
        processes: list[Process],
        rows: Rows,
        multipliers: Floats,
        sources: int,
        areas: csr_array,
    ):
        self.rows, self.noise = rows, np.ones(len(rows))
        self.predictor = np.log((rows.rate + 3 * rows.rate.mean() + 0.01) / 4).clip(-1.5)
        self.is_source = np.arange(sources)[:, None, None] == rows.source
        self.first, self.second = first, second = np.tril_indices(len(rows))
        self.place = first * len(rows) + second
        self.copies = np.where(first == second, 1, 2).astype(np.float32)
        months = (np.abs(rows.period[first] - rows.period[second]) * 12 / history.periods_per_year).astype(np.float32)
        self.in_time = np.zeros((len(processes), len(first)), np.float32)
        for index, (process, field) in enumerate(zip(processes, _fields(processes), strict=True)):
            products = (multipliers[:, field] @ multipliers[:, field].T).take(self.place)
            self.in_time[index] = products * np.exp(-np.minimum(months / process.months, 20))
        used, position = np.unique(rows.area, return_inverse=True)
        cells = np.unique(areas[used].indices)
        means = areas[used][:, cells]
        kernels = np.array([means @ (means @ kernel).T for kernel in spatial_kernels(history, cells, cells)])
        self.in_space = kernels.reshape(KERNELS, -1).take(position[first] * len(used) + position[second], axis=1)

    def evidence(self, kernels: Floats, dispersion: Floats) -> Floats:
        """[2, variance]: with K the covariance and D its derivative, y'K⁻¹DK⁻¹y and the trace of K⁻¹D.

        y is the working response at the present guess of the predictor, which then takes a step toward its mode.
        """
        size, local = len(self.rows), Linearised.near(self.predictor, self.rows)
        noises = (self.is_source * local.noise_parts).reshape(-1, size)
        self.noise, response = local.count_noise + dispersion.ravel() @ noises, self.predictor + local.residual
        covariance = np.zeros(size * size, np.float32)
        covariance[self.place] = np.einsum("pn,pn->n", kernels.astype(np.float32) @ self.in_space, self.in_time)
        covariance[:: size + 1] += self.noise
        factor, _ = lapack.spotrf(covariance.reshape(size, size).T, overwrite_a=True)
        weights, _ = lapack.spotrs(factor, response)
        inverse, _ = lapack.spotri(factor, overwrite_c=True)
        self.predictor += 0.8 * np.clip(response - self.noise * weights - self.predictor, -LONGEST_STEP, LONGEST_STEP)

        def traces(pairs: Floats, diagonal: Floats) -> Floats:
            return np.append(self.in_time @ (self.in_space * (pairs * self.copies)).T, noises @ diagonal)

        used = traces(weights[self.first] * weights[self.second], weights**2)
        return np.array([used, traces(inverse.T.take(self.place), inverse.diagonal())])


def _fields(processes: list[Process]) -> list[Ints]:
    owner = process_of_field(processes)
    return [np.flatnonzero(owner == index) for index in range(len(processes))]
