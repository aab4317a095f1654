"""Catch rates as today's average vessel would have had them."""

from dataclasses import replace

import numpy as np

from models.catchability.strata import Strata, fit_strata
from models.history import Catch
from models.series import Floats, Ints


def multipliers(factors: list[Floats], levels: Ints) -> Floats:
    """[row] from the modes of the log effects."""
    return np.exp(sum(effects[codes, 0] for effects, codes in zip(factors, levels.T, strict=True)))


def standardised(catch: Catch, strata: Strata, fit_end: int, last_end: int) -> Catch:
    """Effort counts for its fishing power, as estimated from the periods before `fit_end`.

    Later periods keep the same effects and the same average vessel. One that brings a level which was not known then
    is judged by the catch up to its own end, so that no period depends on a later one.
    """
    known, strata = strata.before(fit_end), strata.before(last_end)
    if not len(known.period):
        return catch
    today = np.flatnonzero(known.in_last_year)
    is_new = np.any([~np.isin(*pair) for pair in zip(strata.levels.T, known.levels.T, strict=True)], axis=0)
    ends = np.where(np.isin(strata.period, strata.period[is_new]), strata.period + 1, fit_end)
    power = np.empty(len(ends))
    for end in np.unique(ends).tolist():
        factors = fit_strata(strata.before(end)).factors
        average = np.average(multipliers(factors, strata.levels[today]), weights=strata.effort[today])
        power[ends == end] = multipliers(factors, strata.levels[ends == end]) / average

    shape = (max(len(catch.cpue), last_end) + 1, catch.cpue.shape[1])
    place = np.ravel_multi_index((strata.period, strata.cell), shape)
    effective, nominal = (np.bincount(place, each, np.prod(shape)) for each in (strata.effort * power, strata.effort))
    # Sums from before sets were kept have no factors, and stay as they are.
    ratio = np.divide(effective, nominal, out=np.ones(len(nominal)), where=nominal > 0).reshape(shape)
    if so_far := catch.so_far:
        so_far = replace(so_far, effort=so_far.effort * ratio[so_far.period], cpue=so_far.cpue / ratio[so_far.period])
    ratio = ratio[: len(catch.cpue)]
    return replace(catch, effort=catch.effort * ratio, cpue=catch.cpue / ratio, so_far=so_far)
