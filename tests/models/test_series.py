import numpy as np

from models.series import Series

SEASON = np.sin(np.arange(12))


def test_the_projection_is_the_normal_plus_a_fading_anomaly():
    rng, anomaly = np.random.default_rng(0), np.zeros(1200)
    for step in range(1, 1200):
        anomaly[step] = 0.8 * anomaly[step - 1] + rng.normal()
    values = np.tile(SEASON, 100) + anomaly
    series = Series(values, 12)
    normal = values.reshape(100, 12).mean(axis=0)
    decade = (values - np.tile(normal, 100))[-120:]
    np.testing.assert_allclose(series.persistence, np.linalg.lstsq(decade[:-1, None], decade[1:])[0])
    expected = normal[:3] + (values[-1] - normal[-1]) * series.persistence ** np.arange(1, 4)
    np.testing.assert_allclose(series.at(np.arange(1200, 1203)), expected)
    np.testing.assert_allclose(series.at(np.arange(1200)), values)


def test_gaps_take_the_normal_and_land_stays_unknown():
    values = np.stack([np.tile(SEASON, 3), np.full(36, np.nan)], axis=1)
    values[[14, 34, 35]] = np.nan
    series = Series(values, 12)
    assert series.end == 34
    np.testing.assert_allclose(series.at(np.array([14, 40])), [[SEASON[2], np.nan], [SEASON[4], np.nan]], atol=1e-12)


def test_a_climatology_is_never_cut():
    np.testing.assert_allclose(Series(SEASON, 12, is_normal=True).before(0).at(np.array([5, 29])), SEASON[[5, 5]])
