import numpy as np
import pytest
from sklearn import metrics

from models.interface import CannotTrain
from models.studies import protocol
from models.studies.experiment import Entry
from tests.models.networks.fleet import fleet, samples_of


@pytest.mark.parametrize(
    ("first_year", "years", "training", "test"),
    [(1998, 20, (2000, 2014), 2015), (2015, 4, (2015, 2017), 2018), (1990, 4, (1990, 1992), 1993)],
)
def test_the_test_year_is_the_papers_or_else_the_last(first_year, years, training, test):
    history = fleet(years, first_year=first_year)
    samples, is_test = protocol.papers_years(samples_of(history), history)
    year = first_year + samples.period // 12
    assert (year[~is_test].min(), year[~is_test].max()) == training
    assert set(year[is_test]) == {test}


def test_a_single_year_cannot_be_split():
    with pytest.raises(CannotTrain, match="earlier"):
        protocol.papers_years(samples_of(fleet(1)), fleet(1))


def test_rows_are_set_aside_only_from_those_offered():
    among = np.arange(300) % 3 > 0
    aside = protocol.set_aside(among, 0.15, seed=0)
    assert aside.sum() == aside[among].sum() == 30
    assert (aside != protocol.set_aside(among, 0.15, seed=1)).any()


def test_the_lookup_table_learns_from_training_rows_and_falls_back_on_the_cell_then_on_all():
    cell, month = np.array([0, 0, 0, 1, 0, 0, 2]), np.array([1, 1, 2, 1, 1, 3, 1])
    values, is_training = np.array([1, 3, 8, 20, 99, 99, 99]), np.arange(7) < 4
    assert protocol.lookup(cell, month, values, is_training)[4:].tolist() == [2, 4, 8]


def test_the_metrics_are_scikit_learns():
    observed, estimated = np.random.default_rng(0).random((2, 200))
    truth, named = observed > 0.6, observed + estimated > 1
    assert protocol.class_scores(truth, named) | protocol.error_scores(observed, estimated) == pytest.approx(
        {
            "central_recall": metrics.recall_score(truth, named),
            "accuracy": metrics.accuracy_score(truth, named),
            "precision": metrics.precision_score(truth, named),
            "f1": metrics.f1_score(truth, named),
            "overall_precision": metrics.precision_score(truth, named, average="weighted"),
            "mae": metrics.mean_absolute_error(observed, estimated),
            "rmse": metrics.root_mean_squared_error(observed, estimated),
        }
    )


def test_a_result_is_the_mean_and_spread_of_every_seed():
    (result,) = Entry("model", "", lambda seed: {"f1": seed**2}, {"f1": 0.5}).results(range(1, 4))
    assert (result.value, result.seeds, result.published_value) == (pytest.approx(14 / 3), 3, 0.5)
    assert result.spread == pytest.approx(7 / 3**0.5)
    (once,) = Entry("model", "", lambda seed: {"f1": 1}, is_random=False).results(range(5))
    assert (once.spread, once.seeds) == (None, 1)
