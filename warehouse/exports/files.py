import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warehouse.errors import Refusal
from warehouse.permissions import make_ordinary

# A spreadsheet runs a field that starts like this as a formula.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


@contextmanager
def replacing(path: Path, *, is_database: bool = False) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is whole."""
    final = path.resolve()
    if final.name.endswith(".duckdb.wal") or (final.suffix == ".duckdb" and not is_database):
        raise Refusal(f"{path} is named like a warehouse, which is never overwritten; choose another name")
    if path.exists() and not path.is_file():
        raise Refusal(f"{path} is not a plain file; name a file")
    draft = final.with_name(f".{final.name}.{os.getpid()}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            yield draft
            make_ordinary(draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror or error}") from None
