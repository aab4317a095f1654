import os
from pathlib import Path

import pytest

from tests import clock

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("FISHCAST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip("FISHCAST_DATA does not point to the real data")
    return folder


@pytest.fixture
def today():
    with clock.on_day():
        yield clock.TODAY
