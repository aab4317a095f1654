"""Chooses the samples of a sequence model, and keeps their decompositions so that each is computed once."""

import hashlib

import numpy as np
import polars as pl

from warehouse.features.decomposition import decompose, windows
from warehouse.store.database import Database, frame, insert, registered

SAMPLE_YEARS = 15
HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # Fibonacci hashing


def thinned(rows: pl.DataFrame, most: int, periods_per_year: int) -> pl.DataFrame:
    """A row's chance depends on its own cell and period alone, so new data replaces few of those chosen before."""
    rows = rows.filter(pl.col("period") > pl.col("period").max() - SAMPLE_YEARS * periods_per_year)
    key = (rows["period"].to_numpy().astype(np.uint64) << np.uint64(20)) + rows["cell"].to_numpy().astype(np.uint64)
    for _ in range(2):
        key = (key ^ (key >> np.uint64(29))) * np.uint64(HASH_MULTIPLIER)
    return rows[np.sort(np.argsort(key, kind="stable")[:most])]


def decomposed(
    db: Database, cpue: np.ndarray, origins: np.ndarray, cells: np.ndarray, length: int, modes: int
) -> tuple[np.ndarray, np.ndarray]:
    """[window, step, mode] for the `length` periods up to each origin, and [window, step] which were filled."""
    values, is_filled = windows(cpue, origins, cells, length)
    hashes = [hashlib.blake2b(window.tobytes(), digest_size=12, salt=bytes([modes])).hexdigest() for window in values]
    wanted = pl.DataFrame({"window_hash": hashes}, schema={"window_hash": pl.String}).with_row_index("place")
    with registered(db, "wanted", wanted):
        new = frame(
            db,
            "SELECT window_hash, min(place) AS place FROM wanted "
            "ANTI JOIN private.decompositions USING (window_hash) GROUP BY ALL",
        )
        if len(new):
            parts = decompose(values[new["place"].to_numpy()], modes).astype(np.float32)
            insert(db, "private.decompositions", new.select("window_hash", modes=parts.reshape(len(new), -1)))
        kept = frame(db, "SELECT modes FROM wanted JOIN private.decompositions USING (window_hash) ORDER BY place")
    return kept["modes"].list.to_array(length * modes).to_numpy().reshape(-1, length, modes), is_filled
