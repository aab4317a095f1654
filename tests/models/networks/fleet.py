"""A small made-up fishery whose fish follow latitude, the season and a slow warm anomaly. Needs only `models`."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from models.central import central_labels
from models.history import Catch, Field, History, Windows
from models.interface import Samples, Sequence, Training
from models.series import Series
from tests.models.grounds import open_sea

ROWS, COLUMNS, PIXELS = 4, 6, 5
CELLS = ROWS * COLUMNS
LAND = 0
ALL_YEAR = tuple(range(1, 13))


def fleet(years=8, per_year=12, season=ALL_YEAR, stages=None, variables=("sst",), first_year=2008):
    random = np.random.default_rng(0)
    periods = years * per_year
    months = np.arange(per_year) * 12 // per_year + 1
    shocks = gaussian_filter(random.normal(size=(periods, ROWS * PIXELS, COLUMNS * PIXELS)), (0, 2, 2), mode="wrap")
    anomaly = lfilter([1], [1, -0.9], shocks, axis=0)
    sst = (20 + anomaly / anomaly.std()).astype("float32")
    sst[:, :PIXELS, :PIXELS] = np.nan
    means = sst.reshape(periods, ROWS, PIXELS, COLUMNS, PIXELS).mean(axis=(2, 4)).reshape(periods, CELLS)

    row, column = np.divmod(np.arange(CELLS), COLUMNS)
    wave = np.cos(2 * np.pi * np.arange(periods) / per_year)[:, None]
    cpue = np.exp(0.3 * row + 0.15 * wave * (column - 2.5) + 0.4 * (means - 20) + random.normal(0, 0.1, means.shape))
    cpue[(random.random(cpue.shape) < 0.2) | ~np.isin(np.tile(months, years), season)[:, None]] = np.nan
    return History(
        lat=2.5 + 5 * row,
        lon=167.5 + 5 * column,
        is_sea=np.arange(CELLS) != LAND,
        links=open_sea(ROWS, COLUMNS),
        cell_degrees=5,
        first_year=first_year,
        calendar_months=months,
        season=season,
        stages=stages or (season,),
        label="tercile",
        catch=Catch(np.where(np.isnan(cpue), np.nan, 10.0), cpue),
        ocean={name: Series(means, per_year) for name in variables},
        pixels=Field({name: Series(sst, per_year) for name in variables}, 1, 2.0 + 5 * row, 2.0 + 5 * column),
    )


def samples_of(history):
    period, cell = np.nonzero(np.isfinite(history.catch.cpue))
    return Samples(
        period,
        cell,
        history.catch.effort[period, cell],
        history.catch.cpue[period, cell],
        central_labels(history, np.arange(len(history.catch.cpue)))[period, cell] == 1,
        {name: series.values[period, cell] for name, series in history.ocean.items()},
    )


def windows_of(history, origin, cell, features):
    """The mean as the residue and the departures from it as the first mode."""
    period = origin[:, None] + np.arange(1 - features.steps, 1)
    cpue = np.where(period >= 0, history.catch.cpue[period.clip(min=0), cell[:, None]], np.nan)
    level = np.nansum(cpue, axis=1, keepdims=True) / np.isfinite(cpue).sum(axis=1, keepdims=True).clip(min=1)
    modes = np.zeros((*cpue.shape, features.modes))
    modes[..., 0], modes[..., -1] = np.nan_to_num(cpue - level), level
    return Windows(origin, cell, modes, np.isnan(cpue))


def fit(model, history, **training):
    samples = samples_of(history)
    if isinstance(model.features, Sequence):
        samples = replace(samples, windows=windows_of(history, samples.period, samples.cell, model.features))
    return model.fit(samples, history.for_training(), Training(**training))


def predict(model, trained, history, targets):
    """The model's one figure: CPUE or the probability of a central ground."""
    if isinstance(model.features, Sequence):
        sea = np.flatnonzero(history.is_sea)
        windows = windows_of(history, np.full(len(sea), history.catch.end - 1), sea, model.features)
        return model.predict(trained, replace(history, windows=windows), np.array(targets)).cpue
    return model.predict(trained, history, np.array(targets)).p_central
