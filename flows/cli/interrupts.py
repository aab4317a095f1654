"""Makes sure that Ctrl-C stops a command."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from flows.runtime.failures import INTERRUPTED, is_interruption

TIDYING_SECONDS = 15


@contextmanager
def stopping_on_ctrl_c() -> Iterator[None]:
    """A library or a finaliser may swallow the interrupt, so it is repeated until something is handling it.

    Tidying up can hang too, as a process pool does whose worker died in mid-reply. The warehouse survives a kill, so
    the process then simply ends.
    """
    pressed, left = threading.Event(), threading.Event()

    def interrupt(*_: object) -> None:
        if not pressed.is_set():
            pressed.set()
        elif left.is_set() or is_interruption(sys.exception()):
            return
        raise KeyboardInterrupt

    def insist() -> None:
        pressed.wait()
        for _ in range(TIDYING_SECONDS):
            time.sleep(1)
            if not left.is_set():
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        from rich.console import Console

        Console(stderr=True).show_cursor()
        os._exit(INTERRUPTED)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, interrupt)
        threading.Thread(target=insist, daemon=True).start()
    try:
        yield
    finally:
        left.set()
