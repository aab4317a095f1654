"""Empirical mode decomposition of single cells' CPUE, from the past of each origin alone."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

MOST_SIFTINGS = 50  # a few series never settle, and PyEMD would sift them a thousand times


def windows(cpue: Floats, origins: Ints, cells: Ints, length: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Each cell's `length` periods up to and including its origin, and which of them were filled.

    `cpue` is [period, cell] with NaN in gaps. A gap takes the cell's mean up to the origin, or the fleet's
    if the cell had not been fished by then, or 0 if nothing had.
    """
    # Row 0 stands for every period before the record.
    record = np.vstack([np.full((1, cpue.shape[1]), np.nan), cpue])
    rows = origins[:, None] + np.arange(2 - length, 2)
    values = record[np.where(rows < len(record), rows.clip(min=0), 0), cells[:, None]]

    last = (origins + 1).clip(0, len(record) - 1)
    sums, counts = np.nancumsum(record, axis=0), np.isfinite(record).cumsum(axis=0)
    fleet_mean = (sums.sum(axis=1) / counts.sum(axis=1).clip(min=1))[last]
    fished = counts[last, cells]
    usual = np.where(fished > 0, sums[last, cells] / fished.clip(min=1), fleet_mean)

    is_filled = np.isnan(values)
    return np.where(is_filled, usual[:, None], values), is_filled


def decompose(values: Floats, modes: int) -> Floats:
    """[series, step] to [series, step, mode], fastest mode first and the residue last, summing to `values`.

    Modes that a series does not have are 0, and those past the count stay in the residue.
    """
    if not np.isfinite(values).all():
        raise ValueError("a series to decompose has gaps; fill them first")
    parts = np.zeros((*values.shape, modes))
    if modes > 1 and values.shape[1] > 2:
        for series in np.flatnonzero(np.ptp(values, axis=1) > 0):
            found = _intrinsic_modes(values[series].astype(np.float64), modes - 1)
            parts[series, :, : len(found)] = found.T
    parts[..., -1] = values - parts.sum(axis=-1)
    return parts


def _intrinsic_modes(series: Floats, most: int) -> Floats:
    # PyEMD stops on absolute thresholds, so without scaling the modes would depend on the unit of CPUE.
    scale = np.ptp(series)
    sifter = _sifter_class()(MAX_ITERATION=MOST_SIFTINGS)
    with np.errstate(divide="ignore", invalid="ignore"):  # one of its stopping tests divides by the mode
        sifter.emd((series - series.mean()) / scale, max_imf=most)
    return sifter.get_imfs_and_residue()[0] * scale


@cache
def _sifter_class() -> type:
    from PyEMD import EMD  # takes most of a second, and most runs have nothing new to decompose
    from scipy.interpolate import splev, splrep

    class Sifter(EMD):
        def spline_points(self, times: Floats, extrema: Floats) -> tuple[Floats, Floats]:
            """The same cubic spline, from FITPACK. On so few points, `CubicSpline` spends its time checking them."""
            if extrema.shape[1] <= 3:
                return super().spline_points(times, extrema)
            between = times[(times >= extrema[0, 0]) & (times <= extrema[0, -1])]
            return between, splev(between, splrep(extrema[0], extrema[1], s=0))

    return Sifter
