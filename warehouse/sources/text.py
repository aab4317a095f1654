import io
from typing import IO

from charset_normalizer import from_bytes

# Each further candidate makes a short file likelier to be taken for the wrong one.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
SAMPLE_BYTES = 32_768


def open_text(raw: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    """Bytes that do not decode become U+FFFD, which no date or number matches."""
    if not encoding:
        match = from_bytes(_sample(raw), cp_isolation=ENCODINGS, threshold=10).best()
        encoding = match.encoding if match else "utf_8"
    return io.TextIOWrapper(raw, encoding, errors="replace")


def _sample(raw: IO[bytes]) -> bytes:
    """The file's start, cut before a space or punctuation mark so that no character is halved."""
    start = raw.read(SAMPLE_BYTES + 1)
    raw.seek(0)
    if len(start) <= SAMPLE_BYTES:
        return start
    return start[: next((end for end in range(SAMPLE_BYTES, 0, -4) if start[end] < ord("0")), SAMPLE_BYTES)]
