from dataclasses import replace

import numpy as np
import pytest

from models.folds import yearly_folds
from models.history import Catch, History
from models.holdouts import holdouts_before
from models.interface import Samples, Training
from models.registry import MODELS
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
def test_holdouts_are_out_of_sample_and_as_late_as_the_issue(late):
    holdouts = holdouts_before(240 + late, 6, history(240, 240 + late))
    assert len(holdouts) == 2 and len({issue % 12 for each in holdouts for issue in each.fold}) > 8
    for holdout in holdouts:
        assert holdout.fit_issue <= min(holdout.fold) <= max(holdout.fold) < 240
        for issue in holdout.fold:
            known = holdout.history.known_at(issue)
            assert (issue - known.catch.end, issue - known.ocean["sst"].end) == (late, 0)


def test_later_catch_adds_to_the_holdouts_and_a_revision_spoils_only_those_that_knew_it():
    def made(known, issue):
        return {each: mark for span in holdouts_before(issue, 6, known) for each, mark in span.fingerprints().items()}

    earlier, later = made(history(220, 220), 220), made(revised := history(232, 232), 232)
    assert {issue for issue in later if earlier.get(issue) != later[issue]} == {issue for issue in later if issue > 214}
    revised.catch.cpue[200, 0] += 1
    assert [issue for issue, mark in made(revised, 232).items() if mark == later[issue]] == [
        issue for issue in later if issue <= 200
    ]


def test_new_ocean_data_alone_changes_no_fingerprint_and_new_catch_only_that_of_the_forecast():
    def fingerprints(catch_end, issue):
        known, samples = history(catch_end, issue), Samples(*[np.zeros(1)] * 5)
        fits = [(known, issue), *((each.history, each.fit_issue) for each in holdouts_before(issue, 6, known))]
        return {
            Work(MODELS["kriging"], samples, each, fit_issue, {}, Training()).fingerprint() for each, fit_issue in fits
        }

    assert fingerprints(240, 250) == fingerprints(240, 251)
    assert len(fingerprints(240, 250) - fingerprints(241, 250)) == 1


@pytest.mark.parametrize(
    ("model", "is_trained_again"), [("kriging", True), ("cnn_cross", False), ("climatology", False)]
)
def test_a_late_index_value_changes_only_the_fingerprints_of_models_that_use_it(model, is_trained_again):
    known, samples = (
        replace(history(240, 241), indices={"oni": Series(np.ones(241), 12, 1)}),
        Samples(*[np.zeros(1)] * 5),
    )
    before, after = (Work(MODELS[model], samples, known, issue, {}, Training()).fingerprint() for issue in (240, 241))
    assert (before != after) == is_trained_again
