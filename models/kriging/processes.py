"""What the predictor is the sum of: spatial fields, each with its own memory and its own multipliers."""

from dataclasses import dataclass

import numpy as np

from models.history import History
from models.kriging.drivers import CURVE_KNOTS, Drivers
from models.series import Floats, Ints

# Ranges north-south and east-west. Their unit grows as the square root of the cell's size, and is half a 5° cell.
RANGES = ((1.5, 1.5), (1.5, 5), (5, 5), (5, 15), (15, 45))
KERNELS = len(RANGES) + 2  # with the cell alone first, and the whole sea last
HARMONICS = (1, 2)


@dataclass(frozen=True)
class Process:
    months: float  # its correlation falls to 1/e in this time
    prior: float  # the variance of each of its kernels before any data
    fields: int = 1
    is_recent: bool = False  # a run of good or bad fishing, and so no part of the normal
    varies_in_space: bool = True

    @property
    def priors(self) -> Floats:
        """[kernel]"""
        return self.prior * (self.varies_in_space | (np.arange(KERNELS) == KERNELS - 1))


def list_processes(history: History, drivers: Drivers, sources: int) -> list[Process]:
    """In the order of the columns of `multipliers`."""
    memories = sorted({1.5 * 12 / history.periods_per_year, 1.5, 6, 36})
    return [
        *(Process(months, 0.005, is_recent=True) for months in memories),
        Process(200, 0.1),  # the level
        *(Process(200, 0.02 / harmonic, fields=2) for harmonic in HARMONICS),
        *(Process(500, 0.004 / max(len(drivers.varying), 4)) for _ in drivers.varying),
        *(Process(600, 0.05, CURVE_KNOTS, varies_in_space=False) for _ in drivers.curved),
        *(Process(120, 0.002) for _ in range(sources if sources > 1 else 0)),  # a fleet's own edge
    ]


def multipliers(history: History, processes: list[Process], period: Ints, drivers: Floats, source: Ints) -> Floats:
    """[row, field]"""
    angle = 2 * np.pi * (period % history.periods_per_year) / history.periods_per_year
    waves = [wave(harmonic * angle) for harmonic in HARMONICS for wave in (np.cos, np.sin)]
    shared = np.column_stack([np.ones((len(period), 1 + sum(each.is_recent for each in processes))), *waves, drivers])
    fleets = np.arange(sum(each.fields for each in processes) - shared.shape[1])
    return np.column_stack([shared, source[:, None] == fleets]).astype(np.float32)


def process_of_field(processes: list[Process]) -> Ints:
    return np.repeat(np.arange(len(processes)), [each.fields for each in processes])


def spatial_kernels(history: History, cells: Ints, others: Ints, detour: Floats | float = 0.0) -> Floats:
    """[kernel, cell, other] correlations, Matérn 3/2. East-west distance is a chord, so a box may circle the globe."""
    unit = np.float32(np.sqrt(5 * history.cell_degrees) / 2)
    north = np.hypot((history.lat[cells, None] - history.lat[others]).astype(np.float32), detour) / unit
    turn = np.radians(history.lon[cells, None] - history.lon[others]).astype(np.float32)
    east = np.degrees(2 * np.sin(turn / 2)) / unit
    kernels = np.empty((KERNELS, *north.shape), np.float32)
    kernels[0], kernels[-1] = cells[:, None] == others, np.isfinite(north)
    for kernel, (tall, wide) in enumerate(RANGES, 1):
        # Capped because numbers too small for full precision are slow to multiply.
        distance = np.minimum(np.sqrt(3 * ((north / tall) ** 2 + (east / wide) ** 2)), 20)
        kernels[kernel] = (1 + distance) * np.exp(-distance)
    return kernels
