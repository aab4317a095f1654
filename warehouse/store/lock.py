"""One writer at a time. The operating system frees the lock when its holder dies."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from filelock import FileLock, Timeout

from warehouse.errors import Refusal
from warehouse.home import Home

LONGEST_WAIT_HOURS = 6


@contextmanager
def holding(home: Home, command: str, say: Callable[[str], None]) -> Iterator[None]:
    """Re-entrant, so that the command line can take it before the flow does."""
    home.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home.folder / "warehouse.lock", is_singleton=True, thread_local=False)
    card = home.folder / "warehouse.holder"
    with suppress(FileNotFoundError):  # its holder may be leaving
        if card.read_bytes()[:10] not in (b"", b"`fishcast "):
            raise Refusal(f"{card} is not fishcast's own; move it away, or choose another --home")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        holder = card.read_text(encoding="utf-8") if card.exists() else "another run"
        say(f"Waiting for {holder}, which holds {home.warehouse}")
        try:
            lock.acquire(timeout=LONGEST_WAIT_HOURS * 3600, poll_interval=0.5)
        except Timeout:
            raise Refusal(f"{holder} has held {home.warehouse} for over {LONGEST_WAIT_HOURS} hours") from None
    try:
        since = f"{datetime.now():%Y-%m-%d %H:%M}"
        card.write_text(f"`fishcast {command}` (process {os.getpid()} on {socket.gethostname()}, since {since})")
        yield
    finally:
        if lock.lock_counter == 1:
            card.unlink(missing_ok=True)
        lock.release()
