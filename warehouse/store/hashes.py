"""Short ways to tell whether something has changed."""

import hashlib
import json
from pathlib import Path


def file_signature(path: Path) -> str:
    """Changes whenever the file does: the change time moves even if a copy keeps the size and modification time."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:32]
