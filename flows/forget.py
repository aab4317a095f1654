"""The one flow that removes data from the warehouse."""

from flows.ingesting.scoring import label_observations, update_scores
from flows.ingesting.standardising import update_standardised
from flows.runtime.dates import days_of
from flows.runtime.lifecycle import command_flow, running
from warehouse.errors import Refusal
from warehouse.ingest.forgetting import ALWAYS, forget
from warehouse.store.database import transaction


@command_flow("forget")
def forget_flow(
    config: str, home: str, source: str, file: str | None = None, first: str | None = None, last: str | None = None
) -> None:
    """Forget one file of a source; or a span of it, which with neither end is all of it."""
    span = days_of(first, "--from")[0] if first else ALWAYS[0], days_of(last, "--to")[1] if last else ALWAYS[1]
    if span[0] > span[1]:
        raise Refusal(f"--from {first} is after --to {last}")
    with running("forget", config, home) as run:
        with transaction(run.db):
            rows, fisheries = forget(run.db, run.project, source, file, span, run.id)
            for name in fisheries:
                if name not in run.project.fishery:
                    label_observations(run.db, name)
                    continue
                if source == f"catch.{run.project.fishery[name].catch}":
                    update_standardised(name)
                update_scores(run, name)
        returns = (
            "A new or changed file can bring the span back"
            if span != ALWAYS
            else "A file that `path` still matches will be read anew"
        )
        run.progress.say(f"{source}: forgot {rows:,} rows. {returns}. Forecasts stay as they are until the next run.")
