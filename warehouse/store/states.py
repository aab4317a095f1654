"""Trained models as arrays, kept so that equal training data is not trained on twice."""

import io
from collections.abc import Mapping
from zipfile import ZIP_ZSTANDARD, ZipFile

import numpy as np

from warehouse.store.database import Database, scalar

RUNS_KEPT = 3
THIS_RUN = "(SELECT max(started_at) FROM runs)"


def load_state(db: Database, model_id: str) -> dict[str, np.ndarray] | None:
    state = scalar(db, "SELECT state FROM private.model_states WHERE model_id = ?", [model_id])
    if state is None:
        return None
    db.execute(f"UPDATE private.model_states SET last_used_at = {THIS_RUN} WHERE model_id = ?", [model_id])
    return dict(np.load(io.BytesIO(state), allow_pickle=False))


def save_state(db: Database, model_id: str, state: Mapping[str, np.ndarray]) -> None:
    packed = io.BytesIO()
    # An .npz file. `np.savez_compressed` has only Deflate, which would hold up the warehouse's one writer.
    with ZipFile(packed, "w", ZIP_ZSTANDARD, compresslevel=1) as archive:
        for name, array in state.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
    db.execute("DELETE FROM private.model_states WHERE model_id = ?", [model_id])
    db.execute(f"INSERT INTO private.model_states VALUES (?, ?, {THIS_RUN})", [model_id, packed.getvalue()])


def prune_states(db: Database) -> None:
    """Keeps what the last few runs of each fishery and model used. The rows of `models` stay."""
    db.execute(
        """
        DELETE FROM private.model_states WHERE model_id IN (
            SELECT model_id FROM private.model_states JOIN models USING (model_id)
            QUALIFY dense_rank() OVER (PARTITION BY fishery, model ORDER BY last_used_at DESC) > ?
        )
        """,
        [RUNS_KEPT],
    )
