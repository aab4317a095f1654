"""What the score is the sum of: spatial fields, each with its own memory and its own multipliers."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from models.history import History
from models.series import Floats, Ints

# Ranges north-south and east-west. Their unit grows as the square root of the cell's size, and is half a 5° cell.
RANGES = ((1.5, 1.5), (1.5, 5), (5, 5), (5, 15), (15, 45))
KERNELS = len(RANGES) + 2  # with the cell alone first, and the whole box last
HARMONICS = (1, 2)


class Part(IntEnum):
    NORMAL = 0
    RECENT = 1
    ABUNDANCE = 2  # multiplies the normal: a good year adds most where and when fishing is usually good
    OCEAN = 3


@dataclass(frozen=True)
class Process:
    part: Part
    months: float  # its correlation falls to 1/e in this time
    prior: float  # the variance of each of its kernels before any data; the score's is 1
    fields: int = 1


def list_processes(history: History, drivers: int, sources: int) -> list[Process]:
    """In the order of the columns of `multipliers`."""
    memories = sorted({1.5 * 12 / history.periods_per_year, 1.5, 6, 36})
    return [
        Process(Part.NORMAL, 600, 0.05),
        *(Process(Part.RECENT, months, 0.01) for months in memories),
        Process(Part.ABUNDANCE, 24, 0.002),
        *(Process(Part.NORMAL, 360, 0.01 / harmonic, fields=2) for harmonic in HARMONICS),
        *(Process(Part.OCEAN, 240, 0.004 / max(drivers, 4)) for _ in range(drivers)),
        *(Process(Part.NORMAL, 120, 0.002) for _ in range(sources if sources > 1 else 0)),  # a fleet's own edge
    ]


def multipliers(history: History, processes: list[Process], period: Ints, anomalies: Floats, source: Ints) -> Floats:
    """[row, field]. That of abundance is left at 1 for the filter to fill in."""
    angle = 2 * np.pi * (period % history.periods_per_year) / history.periods_per_year
    waves = [wave(harmonic * angle) for harmonic in HARMONICS for wave in (np.cos, np.sin)]
    plain = np.ones((len(period), 1 + sum(each.part in (Part.RECENT, Part.ABUNDANCE) for each in processes)))
    shared = np.column_stack([plain, *waves, anomalies])
    fleets = np.arange(sum(each.fields for each in processes) - shared.shape[1])
    return np.column_stack([shared, source[:, None] == fleets]).astype(np.float32)


def process_of_field(processes: list[Process]) -> Ints:
    return np.repeat(np.arange(len(processes)), [each.fields for each in processes])


def spatial_kernels(history: History, cells: Ints, others: Ints) -> Floats:
    """[kernel, cell, other] correlations, Matérn 3/2. East-west distance is a chord, so a box may circle the globe."""
    unit = np.sqrt(5 * history.cell_degrees) / 2
    north = ((history.lat[cells, None] - history.lat[others]) / unit).astype(np.float32)
    turn = np.radians(history.lon[cells, None] - history.lon[others]).astype(np.float32)
    east = np.degrees(2 * np.sin(turn / 2)) / np.float32(unit)
    kernels = np.ones((KERNELS, *north.shape), np.float32)
    kernels[0] = cells[:, None] == others
    for kernel, (tall, wide) in enumerate(RANGES, 1):
        # Capped because numbers too small for full precision are slow to multiply.
        distance = np.minimum(np.sqrt(3 * ((north / tall) ** 2 + (east / wide) ** 2)), 20)
        kernels[kernel] = (1 + distance) * np.exp(-distance)
    return kernels
