import io

import numpy as np
import pytest

from warehouse.home import Home
from warehouse.store.database import scalar
from warehouse.store.opening import opened
from warehouse.store.states import load_state, save_state

STATE = {"basis.patterns": np.tile(np.arange(500, dtype="float32"), (400, 1)).T, "unit": np.array(2.5)}


@pytest.fixture
def db(tmp_path):
    with opened(Home(tmp_path)) as db:
        yield db


def test_a_fit_is_stored_small_and_comes_back_equal(db):
    save_state(db, "new", STATE)
    np.testing.assert_equal(load_state(db, "new"), STATE)
    assert scalar(db, "SELECT octet_length(state) FROM private.model_states") < STATE["basis.patterns"].nbytes / 10


def test_a_fit_stored_as_a_plain_npz_file_is_read(db):
    np.savez(packed := io.BytesIO(), **STATE)
    db.execute("INSERT INTO private.model_states VALUES ('old', ?, NULL)", [packed.getvalue()])
    np.testing.assert_equal(load_state(db, "old"), STATE)
