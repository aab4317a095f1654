"""Who may read what a run writes: its owner alone, unless the file is meant to be passed on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

OWNER_ONLY = 0o077

_masks_outside: list[int] = []


@contextmanager
def private_by_default() -> Iterator[None]:
    """DuckDB makes its log afresh after each checkpoint, and only the process's mask can set that file's mode."""
    _masks_outside.append(os.umask(OWNER_ONLY))
    try:
        yield
    finally:
        os.umask(_masks_outside.pop())


def keep_private(*paths: Path) -> None:
    """For what an older release or a restore left open. A disk that knows no modes stops nothing."""
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):
            if (mode := path.stat().st_mode) & OWNER_ONLY:
                path.chmod(mode & ~OWNER_ONLY)


def make_ordinary(path: Path) -> None:
    """Gives it the mode that the user's own mask would have."""
    if _masks_outside:
        with suppress(PermissionError):
            path.chmod((0o777 if path.is_dir() else 0o666) & ~_masks_outside[0])
