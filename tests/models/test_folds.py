from dataclasses import replace

import numpy as np
import pytest

from models.folds import Rehearsal, issues_and_targets, yearly_folds
from models.history import Catch, History
from models.interface import Samples, Training
from models.series import Series
from models.work import Work


def history(catch_end, ocean_end, season=tuple(range(1, 13))):
    values = np.random.default_rng(0).random((400, 2))
    return History(
        lat=np.zeros(2),
        lon=np.arange(2.0),
        is_sea=np.ones(2, bool),
        links=np.array([[0], [1]]),
        cell_degrees=1,
        first_year=1990,
        calendar_months=np.arange(1, 13),
        season=season,
        stages=(season,),
        label="tercile",
        catch=Catch(values[:catch_end], values[:catch_end]),
        ocean={"sst": Series(values[:ocean_end], 12)},
    )


def test_yearly_folds_give_each_target_of_the_season_once_at_every_lead():
    folds = yearly_folds(range(120, 144), 6, history(400, 400, season=(1, 2, 12)))
    pairs = [(target, target - issue + 1) for fold in folds for issue, targets in fold.items() for target in targets]
    assert sorted(pairs) == [(target, lead) for target in (120, 121, 131, 132, 133, 143) for lead in range(1, 7)]
    assert [{issue // 12 for issue in fold} for fold in folds] == [{9}, {10}, {11}]


@pytest.mark.parametrize("late", [0, 17, 35])
def test_the_record_is_out_of_sample_and_as_late_as_the_issue(late):
    rehearsal = Rehearsal.before(240 + late, 6, history(240, 240 + late))
    issues, targets = issues_and_targets(rehearsal.fold)
    assert rehearsal.fit_issue <= issues.min()
    assert targets.max() < 240
    for issue in rehearsal.fold:
        known = rehearsal.history.known_at(issue)
        assert (issue - known.catch.end, issue - known.ocean["sst"].end) == (late, 0)


def test_new_ocean_data_alone_changes_no_fingerprint_but_new_catch_does():
    def fingerprints(catch_end, issue):
        known = history(catch_end, issue)
        rehearsal, samples = Rehearsal.before(issue, 6, known), Samples(*[np.zeros(1)] * 5)
        fits = [(known, issue), (rehearsal.history, rehearsal.fit_issue)]
        return {Work("kriging", samples, each, fit_issue, {}, Training()).fingerprint() for each, fit_issue in fits}

    assert fingerprints(240, 250) == fingerprints(240, 251)
    assert not fingerprints(240, 250) & fingerprints(241, 250)


@pytest.mark.parametrize(
    ("model", "is_trained_again"), [("kriging", True), ("cnn_cross", False), ("climatology", False)]
)
def test_a_late_index_value_changes_only_the_fingerprints_of_models_that_use_it(model, is_trained_again):
    known, samples = (
        replace(history(240, 241), indices={"oni": Series(np.ones(241), 12, 1)}),
        Samples(*[np.zeros(1)] * 5),
    )
    before, after = (Work(model, samples, known, issue, {}, Training()).fingerprint() for issue in (240, 241))
    assert (before != after) == is_trained_again
