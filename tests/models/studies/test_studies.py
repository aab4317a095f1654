from dataclasses import replace

import numpy as np
import pytest

from models.interface import CannotTrain
from models.networks import trainer
from models.studies.albacore import Grounds
from models.studies.experiment import Experiment
from models.studies.registry import STUDIES
from tests.models.networks.fleet import fleet, samples_of


def halves(values, modes):
    """Like EMD, lets each step's modes depend on the next step."""
    parts = np.zeros((*values.shape, modes))
    parts[..., 0] = np.diff(values, append=values[:, -1:])
    parts[..., -1] = values - parts[..., 0]
    return parts


def experiment(history):
    return Experiment(samples_of(history), history, halves)


def entries(study, history):
    return {entry.model: entry for entry in STUDIES[study].entries(experiment(history))}


@pytest.fixture
def trainings(monkeypatch):
    """The examples of each training, which is cut short."""
    seen, train = [], trainer.train

    def recorded(network, examples, recipe, *others, **named):
        seen.append(examples)
        return train(network, examples, replace(recipe, most_steps=1), *others, **named)

    monkeypatch.setattr(trainer, "train", recorded)
    return seen


@pytest.mark.parametrize("study", ["cnn_cross", "dual_modal"])
def test_every_model_of_the_albacore_studies_beats_chance(study):
    scores = {model: entry.trial(0) for model, entry in entries(study, fleet(6)).items()}
    assert {study, "f_acn", "lookup_table"} < set(scores)
    assert scores[study]["accuracy"] > scores["lookup_table"]["accuracy"]
    for each in scores.values():
        assert min(each["central_recall"], each["accuracy"]) > 0.55


def test_rows_that_caught_nothing_are_dropped_before_terciles_are_taken():
    history = fleet(3)
    history.catch.cpue[:, 1:12] = 0
    samples = Grounds.of(experiment(history)).samples
    assert samples.cell.min() == 12
    january = samples.period == 0
    assert (samples.is_central[january] == (samples.cpue[january] > np.quantile(samples.cpue[january], 2 / 3))).all()


def test_cnn_cross_trains_on_85_percent_of_the_years_before_the_test(trainings):
    history = fleet(6)
    entries("cnn_cross", history)["cnn_cross"].trial(0)
    assert len(trainings[0]) == pytest.approx(0.85 * np.isfinite(history.catch.cpue[:60]).sum(), abs=1)


def test_alexnet_splits_before_it_augments_and_keeps_the_last_year_apart(trainings):
    history = fleet(4, season=(7, 8, 9), stages=((7, 8), (9,)))
    scores = entries("alexnet", history)["alexnet"].trial(0)
    assert {"accuracy", "accuracy_months_7_8", "accuracy_months_9", "precision", "central_recall", "f1"} < set(scores)
    cuts = np.vstack([examples.columns["cut"] for examples in trainings])
    originals = np.unique(cuts[:, :3].round(), axis=0)
    assert len(trainings) == 2
    assert len(cuts) == 5 * len(originals)
    assert len(originals) == pytest.approx(0.8 * np.isfinite(history.catch.cpue[:36]).sum(), abs=1)
    assert originals[:, 0].max() == 8  # three seasons of three months


def test_only_the_published_decomposition_lets_a_row_see_its_own_outcome(trainings, monkeypatch):
    asked, outputs = [], trainer.outputs
    monkeypatch.setattr(trainer, "outputs", lambda *given: asked.append(given[2]) or outputs(*given))

    def inputs_of_last_row(model, outcome):
        history = fleet(2)
        history.catch.cpue[-1, -1] = outcome
        scores = entries("emd_bilstm", history)[model].trial(0)
        assert 0 < scores["mae"] <= scores["rmse"]
        return np.concatenate([column[-1].ravel() for name, column in asked[-1].columns.items() if name != "target"])

    models = ("emd_bilstm", "emd_bilstm_past_only", "bilstm", "lstm", "perceptron")
    leaks = [model for model in models if (inputs_of_last_row(model, 1) != inputs_of_last_row(model, 5)).any()]
    assert leaks == ["emd_bilstm"]


@pytest.mark.parametrize("study", STUDIES)
def test_a_few_rows_are_refused(study):
    with pytest.raises(CannotTrain, match="samples"):
        entries(study, fleet(1).known_at(2))
