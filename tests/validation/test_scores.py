from datetime import date

import numpy as np
import polars as pl
import pytest

from validation import scores

PERIODS, CELLS = 24, 30
RANDOM = np.random.default_rng(0)
OBSERVED = RANDOM.gamma(2, 3, (PERIODS, CELLS))
CENTRAL = np.quantile(OBSERVED, 2 / 3, axis=1, keepdims=True) < OBSERVED
GOOD = OBSERVED + RANDOM.normal(0, 2, OBSERVED.shape)
EFFORT = RANDOM.gamma(1, 1, OBSERVED.shape)
NORMAL = OBSERVED.mean(axis=0) + 0 * OBSERVED
CHANCE = (GOOD / 20).clip(0, 1)


def pairs(model, cpue=None, p_central=None, p_catch=None):
    rows = pl.DataFrame(
        {
            "target_start": [
                date(2000 + step // 12, step % 12 + 1, 1) for step in range(PERIODS) for _ in range(CELLS)
            ],
            "lat": np.tile(np.arange(CELLS), PERIODS),
            "observed": OBSERVED.ravel(),
            "was_central": CENTRAL.ravel(),
            "effort": EFFORT.ravel(),
        }
    )
    figures = {"cpue": cpue, "p_central": p_central, "p_catch": p_catch}
    rows = rows.with_columns(
        **{name: pl.lit(None, float) if values is None else values.ravel() for name, values in figures.items()}
    )
    rows = rows.with_columns(cpue_p10=pl.col("cpue") - 2, cpue_p90=pl.col("cpue") + 2)
    return rows.with_columns(model=pl.lit(model), kind=pl.lit("backtest"), catch_delay=0, lead=1, lon=0)


def top(forecast):
    return np.take_along_axis(OBSERVED, np.argsort(-forecast, axis=1)[:, :3], axis=1).mean()


def test_every_score_equals_a_plain_calculation():
    table = scores.skill(pl.concat([pairs("climatology", NORMAL), pairs("good", GOOD, CHANCE)]))
    row = table.filter(model="good").row(0, named=True)
    order = np.argsort(-GOOD, axis=1)
    expected = {
        "samples": PERIODS * CELLS,
        "bias": GOOD.mean() / OBSERVED.mean(),
        "rmse": np.sqrt(np.mean((GOOD - OBSERVED) ** 2)),
        "mae": np.abs(GOOD - OBSERVED).mean(),
        "brier": np.mean((CHANCE - CENTRAL) ** 2),
        "coverage": np.mean(np.abs(GOOD - OBSERVED) <= 2),
        "hit_rate": np.take_along_axis(CENTRAL, order[:, :10], axis=1).mean(),
        "top_cpue_ratio": top(GOOD) / OBSERVED.mean(),
        "gain_over_fleet": top(GOOD) / np.average(OBSERVED, axis=1, weights=EFFORT).mean() - 1,
        "gain_over_climatology": top(GOOD) / top(NORMAL) - 1,
        "skill": 1 - np.mean((GOOD - OBSERVED) ** 2) / np.mean((NORMAL - OBSERVED) ** 2),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    for name in scores.COMPARISONS:
        assert 0 < row[f"{name}_low"] < row[name] < row[f"{name}_high"] < 1.5 * row[name]


def test_a_model_with_only_a_chance_has_no_error_scores():
    row = scores.skill(pl.concat([pairs("climatology", NORMAL), pairs("net", None, CHANCE)])).row(1, named=True)
    assert [row[name] for name in ("rmse", "coverage", "skill", "skill_low")] == [None] * 4
    assert row["hit_rate"] > 0.6


def test_a_model_is_compared_with_climatology_in_its_own_periods():
    uneven = pl.concat([pairs("climatology", NORMAL), pairs("good", GOOD).tail(5 * CELLS)])
    row = scores.skill(uneven).row(1, named=True)
    skill = 1 - np.mean((GOOD - OBSERVED)[-5:] ** 2) / np.mean((NORMAL - OBSERVED)[-5:] ** 2)
    assert (row["periods"], row["skill"], row["skill_low"]) == (5, pytest.approx(skill), None)


def test_reliability_counts_outcomes_by_forecast_chance():
    row = scores.reliability(pairs("good", GOOD, CHANCE)).filter(tenth=3).row(0, named=True)
    chosen = (CHANCE >= 0.3) & (CHANCE < 0.4)
    assert (row["samples"], row["central_share"]) == pytest.approx((chosen.sum(), CENTRAL[chosen].mean()))


def test_a_model_that_was_added_or_removed_moves_no_other_score():
    models = [pairs("climatology", NORMAL), pairs("ensemble", GOOD), pairs("removed", GOOD).head(5 * CELLS)]
    assert scores.skill(pl.concat(models)).head(2).equals(scores.skill(pl.concat(models[:2])))


def test_the_chance_of_any_catch_is_scored_against_climatologys():
    is_caught, usual = OBSERVED > 4, np.full(OBSERVED.shape, 0.6)
    both = pl.concat([pairs("climatology", NORMAL, p_catch=usual), pairs("good", GOOD, p_catch=CHANCE)])
    row = scores.skill(both.with_columns(pl.col("observed") * (pl.col("observed") > 4))).row(1, named=True)
    brier = np.mean((CHANCE - is_caught) ** 2)
    assert (row["zero_share"], row["catch_brier"]) == pytest.approx((1 - is_caught.mean(), brier))
    assert row["catch_skill"] == pytest.approx(1 - brier / np.mean((usual - is_caught) ** 2))
