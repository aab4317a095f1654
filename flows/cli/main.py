"""The `fishcast` entry point: global options, the list of commands, and plain messages for failures."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from flows.cli import outputs, projects, reading, running, status
from flows.runtime.failures import FAILED, INTERRUPTED, cause_of, is_interruption
from warehouse.home import Home

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    projects.demo,
    projects.init,
    running.run,
    running.ingest,
    running.forget,
    running.backtest,
    running.reproduce,
    reading.sql,
    status.status,
    outputs.report,
    outputs.export,
    running.serve,
):
    app.command()(command)


@dataclass(frozen=True)
class Options:
    config: Path
    home: Home


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[Path, typer.Option(envvar="FISHCAST_CONFIG", help="The project file.")] = Path("fishcast.toml"),
    home: Annotated[Path, typer.Option(envvar="FISHCAST_HOME", help="Where runs write.")] = Path("fishcast-home"),
) -> None:
    """Forecasts where the fishing will be good, and answers in SQL."""
    context.obj = Options(config, Home(home.expanduser().resolve()))


def main() -> None:
    try:
        app()
    except (Exception, KeyboardInterrupt) as error:
        if is_interruption(error):
            sys.exit(INTERRUPTED)
        if os.environ.get("FISHCAST_DEBUG"):
            raise
        print(f"error: {cause_of(error)}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", FAILED))
