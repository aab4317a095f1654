"""The ingest flow: take in and validate every source, and publish, with no training."""

from flows.forecasting.data import FisheryData
from flows.ingesting.fishery import ingest_fishery
from flows.runtime.lifecycle import command_flow, running


@command_flow("ingest")
def ingest_flow(config: str, home: str, fisheries: list[str] | None = None) -> None:
    """Ingest, validate and publish, with no training."""
    with running("ingest", config, home) as run:
        run.selected = list(run.project.select(fisheries or ()))
        for name in run.selected:
            with run.apart(name):
                ingest_fishery(run, name)
                issue = run.project.fishery[name].calendar.number(run.today)
                FisheryData(run, name, issue, is_current=True).check_freshness(must_be_fresh=False)
