"""The reproduce flow: a paper's own experiment on one fishery, with our figures beside the published ones."""

from dataclasses import asdict

import duckdb
import polars as pl

from flows.cli.reading import print_table
from flows.forecasting.data import FisheryData
from flows.forecasting.features import build_features
from flows.ingesting.fishery import ingest_fishery
from flows.runtime.lifecycle import command_flow, running
from flows.runtime.run import Run, current_run
from flows.runtime.tasks import step
from models.interface import CannotTrain, Training
from models.registry import MODELS
from models.studies.experiment import Entry, Experiment, Result
from warehouse.errors import Refusal, likely_mend
from warehouse.features.decomposition import decompose
from warehouse.store.database import replace, transaction

RECIPES = ("quick", "paper")
SHOWN = """
    SELECT model, metric, format('{:.3f}', value) AS value, coalesce(format('{:.3f}', spread::DOUBLE), '') AS spread,
        seeds, coalesce(format('{:.3f}', published_value::DOUBLE), '') AS published, if(is_first, note, '') AS note
    FROM results
"""


@command_flow("reproduce")
def reproduce_flow(config: str, home: str, study: str, fishery: str, recipe: str = "quick") -> None:
    """Run a paper's experiment with its sample, split, comparisons and metrics."""
    with running("reproduce", config, home) as run:
        from models.studies.registry import STUDIES  # loads Keras

        for option, chosen, known in (("study", study, list(STUDIES)), ("recipe", recipe, RECIPES)):
            if chosen not in known:
                raise Refusal(f"there is no {option} {chosen!r}; {likely_mend(chosen, known)}")
        run.project.select([fishery])
        try:
            device = _required_device(run)
            entries = STUDIES[study].entries(experiment_of(run, study, fishery, recipe))
        except CannotTrain as error:
            raise Refusal(f"{fishery}: cannot reproduce {study}: {error}") from None

        first_seed = run.project.compute.seed
        seeds = range(first_seed, first_seed + STUDIES[study].seeds)
        run.progress.expect(len(entries))
        results = pl.DataFrame([asdict(result) for entry in entries for result in _score(entry, seeds)])
        rows = results.drop("note").with_columns(recipe=pl.lit(recipe), run_id=pl.lit(run.id))
        with transaction(run.db):
            replace(run.db, "reproductions", rows, study=study, fishery=fishery)
        simulated = ", on simulated data" if run.project.simulated else ""
        print(f"{study} on {fishery}: the {recipe} recipe, trained on the {device.upper()}{simulated}")
        with duckdb.connect() as db:
            db.register("results", results.with_columns(is_first=pl.col("model").is_first_distinct()))
            print_table(db.execute(SHOWN))


def _required_device(run: Run) -> str:
    from models.networks.backend import required_device

    return required_device(Training(require_gpu=run.project.compute.require_gpu))


def experiment_of(run: Run, study: str, fishery: str, recipe: str) -> Experiment:
    ingest_fishery(run, fishery, [study])
    today = run.project.fishery[fishery].calendar.number(run.today)
    data = FisheryData(run, fishery, today, is_current=True)
    data.require_catch(today)
    run.progress.show(f"{fishery}: features for {study}")
    issue = today - data.first_period
    features = MODELS[study].features
    history = data.with_pixels(data.standardised(data.history, [issue]), features)
    table = build_features(study, data.fishery, data.first_period, features, history, issue, [], wait_for=data.after)
    history = table.history.known_at(issue).for_training()
    return Experiment(table.samples, history, decompose, as_published=recipe == "paper")


@step("score", "score {entry.model}")
def _score(entry: Entry, seeds: range) -> list[Result]:
    run = current_run()
    run.progress.show(f"training {entry.model}")
    results = entry.results(seeds)
    run.progress.advance(entry.model)
    return results
