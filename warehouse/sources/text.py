import io
from typing import IO

from charset_normalizer import from_bytes

# Each further candidate makes a short file likelier to be taken for the wrong one.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
SAMPLE_BYTES = 65_536


def open_text(raw: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    """Bytes that do not decode become U+FFFD, which no header, date or number matches."""
    sample = raw.read(SAMPLE_BYTES)
    raw.seek(0)
    match = from_bytes(sample, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=1).best()
    return io.TextIOWrapper(raw, match.encoding if match else encoding or "utf_8", errors="replace")
