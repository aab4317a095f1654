"""A made-up fishery whose expected CPUE is known: a gradient, a season, lasting luck, and an ocean effect."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from models.central import central_labels
from models.habitat import training_columns
from models.history import Catch, History
from models.interface import Habitat, Samples, Training
from models.series import Series

ALL_YEAR = tuple(range(1, 13))


def open_sea(rows, columns):
    cell = np.arange(rows * columns).reshape(rows, columns)
    return np.hstack([[cell[:-1].ravel(), cell[1:].ravel()], [cell[:, :-1].ravel(), cell[:, 1:].ravel()]])


def grounds(years=10, per_year=12, season=ALL_YEAR, shape=(5, 6), degrees=5.0, fished=0.7, ocean=0.0, seed=0):
    """The history, and [period, cell] the CPUE that was to be expected."""
    random = np.random.default_rng(seed)
    periods, cells = years * per_year, shape[0] * shape[1]
    row, column = np.divmod(np.arange(cells), shape[1])
    months = np.arange(per_year) * 12 // per_year + 1

    def wandering():
        shocks = gaussian_filter(random.normal(size=(periods, *shape)), (0, 1, 1))
        field = lfilter([1], [1, -0.85], shocks, axis=0).reshape(periods, cells)
        return field / field.std()

    warmth, wave = wandering(), np.cos(2 * np.pi * np.arange(periods) / per_year)[:, None]
    root = 2.5 + 2 * row / shape[0] + wave * (2 * column / shape[1] - 1) + 0.4 * wandering() + ocean * warmth
    effort = random.lognormal(3, 0.5, root.shape)
    noise = 0.3**2 * 20 / effort
    cpue = np.maximum(root + np.sqrt(noise) * random.normal(size=root.shape), 0) ** 2
    is_fished = (random.random(root.shape) < fished) & np.isin(np.tile(months, years), season)[:, None]
    history = History(
        lat=degrees * (row - shape[0] / 2 + 0.5),
        lon=170 + degrees * (column + 0.5),
        is_sea=np.ones(cells, bool),
        links=open_sea(*shape),
        cell_degrees=degrees,
        first_year=2000,
        calendar_months=months,
        season=season,
        stages=(season,),
        label="tercile",
        catch=Catch(np.where(is_fished, effort, np.nan), np.where(is_fished, cpue, np.nan)),
        ocean={"sst": Series(25 + 2 * wave + warmth, per_year)},
    )
    return history, root**2 + noise


def with_cpue(history, cpue):
    return replace(history, catch=replace(history.catch, effort=np.where(np.isnan(cpue), np.nan, 20.0), cpue=cpue))


def late(history, periods):
    return replace(history, catch=replace(history.catch, hidden=periods))


def fit(model, history, issue):
    known = history.known_at(issue).for_training()
    return model.fit(
        habitat_samples(known) if isinstance(model.features, Habitat) else all_catch(known), known, Training()
    )


def all_catch(history):
    columns = []
    for source, catch in enumerate((history.catch, *history.support.values())):
        place = np.nonzero(np.isfinite(catch.cpue))
        columns.append((*place, catch.effort[place], catch.cpue[place], np.full(len(place[0]), source)))
    *rows, source = map(np.concatenate, zip(*columns, strict=True))
    return Samples(*rows, is_central=None, source=source)


def habitat_samples(history):
    place = np.nonzero(np.isfinite(history.catch.cpue))
    is_central = central_labels(history, np.arange(len(history.catch.cpue)))[place] > 0
    columns = training_columns(history, *place)
    return Samples(*place, history.catch.effort[place], history.catch.cpue[place], is_central, habitat=columns)


def forecast(model, history, issue, leads=3):
    return model.predict(fit(model, history, issue), history.known_at(issue), np.arange(issue, issue + leads))


def assert_sound(forecast, shape):
    for name, values in vars(forecast).items():
        assert values.shape == shape and np.isfinite(values).all(), name
    assert (forecast.cpue >= 0).all() and (forecast.normal >= 0).all()
    assert (forecast.cpue_p10 >= 0).all() and (forecast.cpue_p10 <= forecast.cpue_p90).all()
    assert (forecast.p_central >= 0).all() and (forecast.p_central <= 1).all()
    assert (forecast.p_catch >= 0).all() and (forecast.p_catch <= 1).all()
