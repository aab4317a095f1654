"""A progress bar on a terminal, plain lines elsewhere, and the same messages in the Prefect run's log."""

from typing import Self

from prefect.logging import get_run_logger
from rich import progress
from rich.console import Console


class Progress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=None)
        self._steps = 0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def expect(self, steps: int) -> None:
        """Adds to the steps still to come, since fisheries overlap."""
        self._steps += steps
        self._bar.update(self._task, total=self._steps)

    def show(self, doing: str) -> None:
        self._bar.update(self._task, description=doing)

    def advance(self, done: str) -> None:
        self._bar.advance(self._task)
        if not self._console.is_terminal:
            self._console.print(f"[{self._bar.tasks[0].completed:.0f}/{self._steps}] {done}")

    def say(self, message: str) -> None:
        get_run_logger().info("%s", message)
        self._console.print(message)

    def warn(self, message: str) -> None:
        get_run_logger().warning("%s", message)
        self._console.print(f"warning: {message}", style="yellow")
