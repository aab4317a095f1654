"""The commands that run a flow."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Timer
from typing import Annotated, Any, Literal

import typer

from flows.cli.interrupts import stopping_on_ctrl_c
from flows.runtime.failures import FAILED
from warehouse.errors import Refusal
from warehouse.home import Home

Fisheries = Annotated[list[str] | None, typer.Option("--fishery", help="Only this fishery; may be repeated.")]
Models = Annotated[list[str] | None, typer.Option("--model", help="Only this model; may be repeated.")]
LEAST_FREE_BYTES = 10_000_000
FLOWS = {
    "run": "flows.monthly:monthly_flow",
    "ingest": "flows.ingest:ingest_flow",
    "forget": "flows.forget:forget_flow",
    "backtest": "flows.backtest:backtest_flow",
    "reproduce": "flows.reproduce:reproduce_flow",
}


def run(
    context: typer.Context,
    issue: Annotated[str | None, typer.Option(help="A month or a date. Default: the current period.")] = None,
    fisheries: Fisheries = None,
    models: Models = None,
) -> None:
    """Ingest, validate, train, forecast and publish."""
    start_flow("run", context.obj.config, context.obj.home, issue=issue, fisheries=fisheries, models=models)


def ingest(context: typer.Context, fisheries: Fisheries = None) -> None:
    """Ingest, validate and publish, with no training."""
    start_flow("ingest", context.obj.config, context.obj.home, fisheries=fisheries)


def forget(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="Its section in the project file, such as catch.fleet or ocean.sst.")],
    file: Annotated[str | None, typer.Option(help="What this file gave; its path or name.")] = None,
    first: Annotated[str | None, typer.Option("--from", help="The first month or date of a span.")] = None,
    last: Annotated[str | None, typer.Option("--to", help="Its last month or date.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="All that the source has given.")] = False,
) -> None:
    """Remove what a file gave, or a span of time, from the warehouse."""
    if [bool(file), bool(first or last), everything].count(True) != 1 or bool(first) != bool(last):
        raise Refusal("say what to forget: --file, or --from and --to, or --all")
    if not context.obj.home.warehouse.exists():
        raise Refusal(f"there is no warehouse at {context.obj.home.warehouse}; check --home")
    start_flow("forget", context.obj.config, context.obj.home, source=source, file=file, first=first, last=last)


def backtest(
    context: typer.Context,
    first: Annotated[str, typer.Option("--from", help="The first target month or date.")],
    last: Annotated[str, typer.Option("--to", help="The last target month or date.")],
    fisheries: Fisheries = None,
    catch_delay: Annotated[int | None, typer.Option(min=0, help="Months of catch to hide before each issue.")] = None,
    models: Models = None,
) -> None:
    """Forecast past periods as if live, and score the forecasts."""
    parameters = {"first": first, "last": last, "fisheries": fisheries, "catch_delay": catch_delay, "models": models}
    start_flow("backtest", context.obj.config, context.obj.home, **parameters)


def reproduce(
    context: typer.Context,
    study: Annotated[Literal["cnn_cross", "dual_modal", "alexnet", "emd_bilstm"], typer.Argument()],
    fishery: Annotated[str, typer.Option(help="The fishery that gives the sample.")],
    recipe: Annotated[Literal["quick", "paper"], typer.Option(help="How the networks are trained.")] = "quick",
) -> None:
    """Run a paper's own experiment."""
    start_flow("reproduce", context.obj.config, context.obj.home, study=study, fishery=fishery, recipe=recipe)


def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 takes any free one.")] = 4200,
    prefect_file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Your own copy of prefect.yaml.")
    ] = None,
) -> None:
    """Run on schedule, with the Prefect UI, until stopped."""
    from flows.runtime import scheduling
    from warehouse.config.project import load_project

    load_project(config := context.obj.config)
    scheduling.serve(config.resolve(), context.obj.home, port, (prefect_file or scheduling.DEPLOYMENTS).resolve())


def start_flow(command: str, config: Path, home: Home, **parameters: Any) -> None:
    from flows.runtime.dates import days_of
    from flows.runtime.server import prefect_server
    from warehouse.config.project import load_project
    from warehouse.store.lock import holding

    # Typing mistakes are refused before a server is started for them.
    try:
        project = load_project(config)
    except Refusal, OSError:
        if command != "run" or not home.published.exists():  # else the flow fails on it, and tells the report's readers
            raise
    else:
        project.select(parameters.get("fisheries") or ())
    for name, option in (("issue", "--issue"), ("first", "--from"), ("last", "--to")):
        if parameters.get(name) is not None:
            days_of(parameters[name], option)

    _require_room(home)
    say = partial(print, file=sys.stderr)
    with stopping_on_ctrl_c(), holding(home, command, say), _server_failures_explained(home):
        wait = prefect_server(home)
        module, _, flow = FLOWS[command].partition(":")
        chosen = getattr(import_module(module), flow)
        if not home.warehouse.exists():  # a first run needs these, and the server is still setting itself up
            for needed in ("validation.inputs", "warehouse.sources.ocean.reader"):
                import_module(needed)
        wait()
        chosen(config=str(config.resolve()), home=str(home.folder), **parameters)
    print(f"Published {home.published}")


def _require_room(home: Home) -> None:
    """Prefect's database is in the home too, and of a full disk it says only "Internal Server Error"."""
    if home.folder.exists() and (free := shutil.disk_usage(home.folder).free) < LEAST_FREE_BYTES:
        raise Refusal(f"{home.folder}: No space left on device ({free / 1e6:.1f} MB is free)")


@contextmanager
def _server_failures_explained(home: Home) -> Iterator[None]:
    from httpx import HTTPError

    try:
        yield
    except HTTPError as error:
        # At exit Prefect would offer each queued event to the server for several seconds: minutes in all.
        leaving = Timer(5, os._exit, [FAILED])
        leaving.daemon = True
        leaving.start()
        _require_room(home)
        raise Refusal(
            f"the Prefect server at {os.environ['PREFECT_API_URL']} failed: {error}\n"
            "`fishcast status` shows whether the run was published."
        ) from None
