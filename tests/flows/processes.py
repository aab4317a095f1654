"""Real processes for tests: started with their output in a file, waited for by condition, and always reaped."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

PATIENCE_SECONDS = 400  # the machine may be busy with other tests


def program(name):
    return Path(sys.executable).with_name(name)


def until(condition, every=0.1):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(every)
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log, self._family = log, set()
        with log.open("w") as output:
            super().__init__(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background pytest ignores it
                **options,
            )

    @property
    def output(self):
        return self.log.read_text()

    def family(self):
        """Every descendant seen so far, including those that have outlived it."""
        if self.poll() is None:
            with suppress(psutil.NoSuchProcess):
                self._family |= set(psutil.Process(self.pid).children(recursive=True))
        return self._family

    def until(self, condition, every=0.1):
        def met():
            has_ended = self.poll() is not None
            found = condition()
            assert found or not has_ended, self.output
            return found

        found = until(met, every)
        self.family()
        return found

    def until_it_says(self, text):
        self.until(lambda: text in self.output, every=0.02)

    def status(self):
        return self.wait(PATIENCE_SECONDS)


@contextmanager
def started(command, log, **options):
    process = Process(command, log, **options)
    try:
        yield process
    finally:
        family = process.family()
        process.kill()
        process.wait()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def without_server(environment):
    return {name: value for name, value in environment.items() if not name.startswith("PREFECT_")}


class Api:
    """What an operator sees in the Prefect UI."""

    def __init__(self, url):
        self.url = url

    def post(self, path, body=None):
        reply = httpx.post(f"{self.url}/{path}", json=body or {}, timeout=PATIENCE_SECONDS, trust_env=False)
        assert reply.is_success, reply.text
        return reply.json()

    def flow_runs(self, **wanted):
        return [run for run in self.post("flow_runs/filter") if wanted.items() <= run.items()]

    def of_run(self, kind, run_id):
        return self.post(f"{kind}/filter", {"flow_runs": {"id": {"any_": [run_id]}}})

    def events(self, name, resource):
        wanted = {"event": {"name": [name]}, "resource": {"id": [resource]}}
        return self.post("events/filter", {"filter": wanted})["events"]
