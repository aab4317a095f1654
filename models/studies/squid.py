"""The AlexNet paper's experiment: a random fifth of the earlier years tests accuracy, and the last year is apart."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from models.central import thresholds_of
from models.networks import alexnet, builders, inputs, trainer
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Recipe
from models.series import Bools
from models.studies import protocol
from models.studies.experiment import Entry, Experiment, Scores

Stages = tuple[tuple[int, ...], ...]
Labeller = Callable[[Bools, Bools, int], Bools]  # learns from some examples, and says which of some others are central

PAPER = Recipe(rate=1e-4, batch=64, most_steps=80_000, schedule="constant")
QUICK = replace(alexnet.QUICK, epochs=2)  # a study's sample is small, so it can afford more passes than a forecast
TEST_SHARE = 0.2
MONTH, LONGITUDE, LATITUDE = range(3)
PUBLISHED = {
    "accuracy_months_7_8": 0.805,
    "accuracy_months_9": 0.815,
    "accuracy_months_10_11": 0.814,
    "precision": 0.666,
    "central_recall": 0.823,
    "f1": 0.731,
}


def alexnet_entries(experiment: Experiment) -> list[Entry]:
    history, model = experiment.history, alexnet.AlexNet()
    in_season = np.isin(history.month_of(experiment.samples.period), history.season)
    samples, is_last_year = protocol.papers_years(protocol.subset(experiment.samples, in_season), history)
    month, places, stages = history.month_of(samples.period), Places.of(samples), model.stages(history)
    # The paper judges every year by the medians of all but the last.
    year = history.periods_per_year
    in_last_year = samples.period.max() // year * year + samples.period % year
    is_central = samples.cpue > thresholds_of(replace(history, label="median"), in_last_year)

    state = model.encoding(protocol.subset(samples, ~is_last_year), history)
    examples = model.examples(state, history, places).plus(target=is_central)
    values = np.hstack([examples.columns["values"], inputs.ocean_values(history, places, Ranges.from_state(state))])

    def trial(label: Labeller, groups: Stages, seed: int) -> Scores:
        is_test = protocol.set_aside(~is_last_year, TEST_SHARE, seed)
        is_training, is_named = ~is_last_year & ~is_test, np.zeros_like(is_test)
        for group in groups:
            is_own = np.isin(month, group)
            if (is_asked := is_own & ~is_training).any():
                is_named[is_asked] = label(is_training & (is_own | ~(is_own & is_training).any()), is_asked, seed)
        is_right, last_year = (
            is_named == is_central,
            protocol.class_scores(is_central[is_last_year], is_named[is_last_year]),
        )
        scores = {"accuracy": is_right[is_test].mean()}
        for stage in stages if len(stages) > 1 else ():
            if np.isin(month[~is_last_year], stage).any():
                its_tests = is_right[is_test & np.isin(month, stage)]
                scores["_".join(["accuracy_months", *map(str, stage)])] = its_tests.sum() / max(len(its_tests), 1)
        scores["last_year_accuracy"] = last_year["accuracy"]
        return scores | {metric: last_year[metric] for metric in ("precision", "central_recall", "f1")}

    def network_trial(bars: tuple[int, ...], groups: Stages = stages) -> Callable[[int], Scores]:
        quick = replace(QUICK, most_steps=QUICK.most_steps / len(groups))
        recipe, width = (PAPER, 1.0) if experiment.as_published else (quick, alexnet.QUICK_WIDTH)

        def label(is_training: Bools, is_asked: Bools, seed: int) -> Bools:
            network = builders.alexnet(alexnet.PIXELS, width, bars)
            weights = trainer.train(network, model.augmented(examples[is_training], history, seed), recipe, seed)
            return trainer.outputs(network, weights, examples[is_asked])[:, 0] > 0

        return partial(trial, label, groups)

    def by_forest(is_training: Bools, is_asked: Bools, seed: int) -> Bools:
        forest = RandomForestClassifier(random_state=seed).fit(values[is_training], is_central[is_training])
        return forest.predict(values[is_asked])

    def by_lookup(is_training: Bools, is_asked: Bools, seed: int) -> Bools:
        return protocol.lookup(samples.cell, month, is_central, is_training)[is_asked] > 0.5

    every_bar, pooled = (MONTH, LONGITUDE, LATITUDE), (history.season,)
    return [
        Entry("alexnet", "SST, month and position; a network per stage", network_trial(every_bar), PUBLISHED),
        Entry("pooled", "One network for the whole season", network_trial(every_bar, pooled), {"accuracy": 0.744}),
        Entry("sst_only", "SST alone", network_trial(())),
        Entry("sst_month", "SST and month", network_trial((MONTH,))),
        Entry("sst_position", "SST and position", network_trial((LONGITUDE, LATITUDE))),
        Entry("random_forest", "The cell's SST, month and position", partial(trial, by_forest, stages)),
        Entry("lookup_table", "How often the cell was central in that month", partial(trial, by_lookup, pooled)),
    ]
