import errno
import os

import pytest

from warehouse.errors import Refusal
from warehouse.exports.files import replacing


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(Refusal, match=r"report\.html cannot be written: No space"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Refusal, match="not a plain file"), replacing(tmp_path / "pipe"):
        pass
