"""The CNN-Cross and dual-modal papers' experiments, which share their sample, test year and decision threshold."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import expit
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from models.central import central_labels
from models.history import History
from models.interface import CannotTrain, Samples
from models.networks import builders, cnn_cross, dual_modal, inputs, trainer
from models.networks.backend import keras
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Examples, Recipe
from models.series import Bools, Floats
from models.studies import protocol
from models.studies.experiment import Entry, Experiment, Scores

CNN_CROSS_PAPER = Recipe(rate=0.01, batch=32, epochs=150, optimizer="sgd", schedule="plateau")
CNN_CROSS_QUICK = replace(cnn_cross.CnnCross.recipe, batch=128)  # a study trains on all years alike
CNN_CROSS_VALIDATION_SHARE = 0.15
DUAL_MODAL_PAPER = Recipe(rate=1e-4, batch=32, epochs=50, schedule="constant")
F_ACN_BINS = 24
MOST_SVM_SAMPLES = 20_000  # its cost grows with their square


@dataclass(frozen=True)
class Grounds:
    """Fished cells that caught the species, labelled by tercile among themselves."""

    samples: Samples
    history: History
    is_test: Bools

    @classmethod
    def of(cls, experiment: Experiment) -> "Grounds":
        history, catch = experiment.history, experiment.history.catch
        samples, is_test = protocol.papers_years(
            protocol.subset(experiment.samples, experiment.samples.cpue > 0), history
        )
        caught = replace(
            history, label="tercile", catch=replace(catch, cpue=np.where(catch.cpue > 0, catch.cpue, np.nan))
        )
        is_central = Places.of(samples).pick(partial(central_labels, caught)) == 1
        if not is_central[~is_test].any():
            raise CannotTrain("too few cells were fished at a time for any to be a central ground")
        return cls(replace(samples, is_central=is_central), history, is_test)

    @cached_property
    def training(self) -> Samples:
        return protocol.subset(self.samples, ~self.is_test)

    @cached_property
    def values(self) -> Floats:
        """Month, longitude, latitude and the ocean, each in 0..1."""
        places = Places.of(self.samples)
        ocean = inputs.ocean_values(self.history, places, Ranges.of(self.training.ocean.items()))
        return np.hstack([inputs.month_and_position(self.history, places), ocean])

    def encoded(self, model: cnn_cross.CnnCross | dual_modal.DualModal) -> tuple[dict, Examples]:
        state = model.encoding(self.training, self.history)
        return state, model.examples(state, self.history, Places.of(self.samples))

    def scores(self, p_central: Floats) -> Scores:
        """From the test year's probabilities. The threshold is the training share of central grounds."""
        return protocol.class_scores(self.samples.is_central[self.is_test], p_central > self.training.is_central.mean())

    def network_trial(self, recipe: Recipe, aside_share: float, network: keras.Model, examples: Examples) -> Callable:
        examples = examples.plus(target=self.samples.is_central)

        def trial(seed: int) -> Scores:
            is_aside = protocol.set_aside(~self.is_test, aside_share, seed)
            training, validation = examples[~self.is_test & ~is_aside], examples[is_aside]
            weights = trainer.train(network, training, recipe, seed, validation=validation)
            return self.scores(expit(trainer.outputs(network, weights, examples[self.is_test])[:, 0]))

        return trial

    def f_acn(self) -> tuple[keras.Model, Examples]:
        bins = np.minimum(self.values * F_ACN_BINS, F_ACN_BINS - 1).astype(int)
        return builders.f_acn(bins.shape[1], F_ACN_BINS), Examples({"bins": bins})

    def svm(self, seed: int) -> Scores:
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(~self.is_test))[:MOST_SVM_SAMPLES]
        # Balanced classes do for a margin what the threshold does for a probability.
        svm = SVC(class_weight="balanced").fit(self.values[rows], self.samples.is_central[rows])
        return self.scores(svm.predict(self.values[self.is_test]).astype(float))

    def naive_bayes(self, seed: int) -> Scores:
        values = self.values[:, self.values[~self.is_test].std(axis=0) > 0]  # a constant cannot be whitened
        model = make_pipeline(FastICA(random_state=seed, max_iter=500), GaussianNB())
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(values[~self.is_test], self.training.is_central)
        return self.scores(model.predict_proba(values[self.is_test])[:, 1])

    def lookup_table(self) -> Entry:
        month = self.history.month_of(self.samples.period)
        share = protocol.lookup(self.samples.cell, month, self.samples.is_central, ~self.is_test)[self.is_test]
        note = "How often the cell was central in that month"
        return Entry("lookup_table", note, lambda seed: self.scores(share), is_random=False)


def cnn_cross_entries(experiment: Experiment) -> list[Entry]:
    grounds = Grounds.of(experiment)
    state, examples = grounds.encoded(cnn_cross.CnnCross())
    shape = tuple(state["counts"].tolist()), len(state["variables"])
    recipe = CNN_CROSS_PAPER if experiment.as_published else CNN_CROSS_QUICK
    trial = partial(grounds.network_trial, recipe, CNN_CROSS_VALIDATION_SHARE)

    def branches(**options: bool) -> Callable:
        return trial(builders.cnn_cross(*shape, **options), examples)

    def published(central_recall: float, accuracy: float) -> Scores:
        return {"central_recall": central_recall, "accuracy": accuracy}

    return [
        Entry("cnn_cross", "Both branches", branches(), published(0.894, 0.874)),
        Entry("convolution_only", "The convolution branch alone", branches(cross=False)),
        Entry("cross_only", "The cross branch alone", branches(convolution=False)),
        Entry("cross_unembedded", "The cross branch without embeddings", branches(convolution=False, embed=False)),
        Entry("perceptron", "512 hidden units", trial(builders.perceptron(*shape), examples), published(0.722, 0.757)),
        Entry("perceptron_embedded", "With embeddings", trial(builders.perceptron(*shape, embed=True), examples)),
        Entry("svm", "RBF kernel", grounds.svm, published(0.830, 0.806), is_random=False),
        Entry("f_acn", "Convolutions over one-hot bins", trial(*grounds.f_acn()), published(0.840, 0.783)),
        grounds.lookup_table(),
    ]


def dual_modal_entries(experiment: Experiment) -> list[Entry]:
    grounds, model = Grounds.of(experiment), dual_modal.DualModal()
    state, examples = grounds.encoded(model)
    if examples.field is None:
        raise CannotTrain("the study's image branch needs an ocean source with values in the fishery's box")
    trial = partial(grounds.network_trial, DUAL_MODAL_PAPER if experiment.as_published else model.recipe, 0)
    image_only = builders.dual_modal(int(state["pixels"]), len(state["variables"]), values=0)
    cell_means = Examples({"values": grounds.values})
    dense_only = builders.dual_modal(0, 0, values=grounds.values.shape[1])
    published = {"central_recall": 0.898, "overall_precision": 0.835}
    return [
        Entry("dual_modal", "Both branches", trial(model.network(state, grounds.history), examples), published),
        Entry("image_only", "The image branch alone", trial(image_only, examples)),
        Entry("dense_only", "The dense branch, given the ocean too", trial(dense_only, cell_means)),
        Entry("f_acn", "Convolutions over one-hot bins", trial(*grounds.f_acn())),
        Entry("naive_bayes", "After FastICA", grounds.naive_bayes),
        grounds.lookup_table(),
    ]
