import io
from typing import IO


def open_text(raw: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    """UTF-8 unless told otherwise. Reading bytes that do not decode raises `UnicodeError`."""
    return io.TextIOWrapper(raw, encoding or "utf-8-sig")
