"""Catch rates as today's average vessel would have had them."""

from dataclasses import replace

import numpy as np

from models.catchability.strata import Strata, fit_strata
from models.history import Catch, cap_of, grain_of
from models.series import Bools, Floats

YEARS_COMPARED = 3
PRIOR_SETS = 3  # with which a mean is drawn toward a wider one


def standardised(catch: Catch, strata: Strata, fit_end: int, last_end: int) -> Catch:
    """Effort counts for its fishing power, as estimated from the periods before `fit_end`.

    Later periods keep the same effects and the same average vessel, and none depends on a later one.
    """
    known, strata = strata.before(fit_end), strata.before(last_end)
    if not len(known.period):
        return catch
    is_new = np.array([~np.isin(*pair) for pair in zip(strata.levels.T, known.levels.T, strict=True)])
    effects = [
        modes[:, 0].take(codes, mode="clip")
        for modes, codes in zip(fit_strata(known).factors, strata.levels.T, strict=True)
    ]
    power = np.exp(np.where(is_new, 0, effects).sum(axis=0))
    if is_new.any():
        power *= _power_of_newcomers(strata, len(known.period), power, is_new)
    today = np.flatnonzero(known.in_last_year)
    power /= np.average(power[today], weights=strata.effort[today])

    shape = (max(len(catch.cpue), last_end) + 1, catch.cpue.shape[1])
    place = np.ravel_multi_index((strata.period, strata.cell), shape)
    effective, nominal = (np.bincount(place, each, np.prod(shape)) for each in (strata.effort * power, strata.effort))
    # Sums from before sets were kept have no factors, and stay as they are.
    ratio = np.divide(effective, nominal, out=np.ones(len(nominal)), where=nominal > 0).reshape(shape)
    if so_far := catch.so_far:
        so_far = replace(so_far, effort=so_far.effort * ratio[so_far.period], cpue=so_far.cpue / ratio[so_far.period])
    ratio = ratio[: len(catch.cpue)]
    return replace(catch, effort=catch.effort * ratio, cpue=catch.cpue / ratio, so_far=so_far)


def _power_of_newcomers(strata: Strata, fitted: int, power: Floats, is_new: Bools) -> Floats:
    """[row] for levels first seen after the `fitted` rows: their catch so far over what the others would have had.

    Fitting the whole model again for each period would cost too much in a fleet that new boats join every month.
    """
    rate, effort, cell = strata.catch / strata.effort, strata.effort * power, strata.cell
    caught, cells, is_old = np.minimum(rate, cap_of(rate[:fitted])) * strata.effort, cell.max() + 1, is_new.sum(0) == 0
    recent = np.flatnonzero(
        strata.period[:fitted] > strata.period[fitted - 1] - YEARS_COMPARED * strata.periods_per_year
    )
    prior = PRIOR_SETS * (caught[recent].sum() / strata.sets[recent].sum() + grain_of(caught[recent])) or 1.0

    def ratio(rows: np.ndarray, expected: Floats) -> Floats:
        """[cell] catch over what was expected."""
        return (np.bincount(cell[rows], caught[rows], cells) + prior) / (
            np.bincount(cell[rows], expected, cells) + prior
        )

    mean = caught[recent].sum() / effort[recent].sum()
    usual = effort * mean * ratio(recent, effort[recent] * mean)[cell]
    found, sums = np.ones(len(rate)), np.full((len(is_new), 2, strata.levels.max() + 1), prior)
    for rows in np.split(np.arange(fitted, len(rate)), np.flatnonzero(np.diff(strata.period[fitted:])) + 1):
        old = rows[is_old[rows]]
        run = (caught[old].sum() + prior) / (usual[old].sum() + prior)
        expected = usual[rows] * run * ratio(old, usual[old] * run)[cell[rows]]
        for (own, others), codes, new in zip(sums, strata.levels[rows].T, is_new[:, rows], strict=True):
            np.add.at(own, codes[new], caught[rows][new])
            np.add.at(others, codes[new], (expected * found[rows])[new])
            found[rows[new]] *= (own / others)[codes[new]]
    return found
