"""Each case runs in a process of its own, which sends itself one Ctrl-C."""

import subprocess
import sys

import pytest

from flows.runtime.failures import INTERRUPTED
from tests.flows.processes import PATIENCE_SECONDS

SCRIPT = """
import signal, time
from flows.cli import interrupts

def swallowed():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        pass
    time.sleep(1000)

def tidying(seconds):
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        time.sleep(seconds)
        print("tidied")

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with interrupts.stopping_on_ctrl_c():
        {}
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize(
    ("work", "status", "said"),
    [
        ("swallowed()", 0, ["stopped"]),
        ("tidying(1.5)", 0, ["tidied", "stopped"]),
        ("interrupts.TIDYING_SECONDS = 1; tidying(1000)", INTERRUPTED, []),
    ],
)
def test_ctrl_c_always_stops_and_lets_tidying_finish_if_it_can(work, status, said):
    command = [sys.executable, "-c", SCRIPT.format(work)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert (done.returncode, done.stdout.split(), done.stderr) == (status, said, "")
