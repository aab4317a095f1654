"""The manual's trip from Suva, step by step as it is written."""

import json
import re
import shlex
from pathlib import Path

import gpxpy
import numpy as np
import polars as pl
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "trips.md").read_text("utf-8")
KG_PER_1000_HOOKS = {"Albacore kg": 250, "Yellowfin kg": 80, "Bigeye kg": 30}
POWER = np.array([0.8, 1.4, 0.9, 0.9])
RICH = (-21, 177)


def block(language):
    (text,) = re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)
    return text.replace("\\\n", "")


def logbook():
    """Moana 2 is the best boat, and one ground has twice the fish."""
    chance, days = np.random.default_rng(0), np.arange("2022-01-01", "2024-07-01", dtype="datetime64[D]").repeat(4)
    boat, lat, lon = np.arange(len(days)) % 4, chance.uniform(-24, -19, len(days)), chance.uniform(174, 182, len(days))
    rate = POWER[boat] * np.where((abs(lat - RICH[0]) < 1) & (abs(lon - RICH[1]) < 1), 2, 1)
    sets = {"Date": days, "Vessel": np.char.mod("Moana %d", boat + 1), "Lat": lat, "Lon": lon, "Hooks": 2500}
    catches = {name: 2.5 * kg * rate * chance.gamma(8, 1 / 8, len(days)) for name, kg in KG_PER_1000_HOOKS.items()}
    return pl.DataFrame(sets | catches)


def test_a_logbook_becomes_one_boats_waypoints(tmp_path, fishcast):
    logbook().write_csv(tmp_path / "logbook.csv")
    (tmp_path / "fishcast.toml").write_text(block("toml"))
    fishcast("run", "--issue", "2024-07", cwd=tmp_path)
    grounds = json.loads(fishcast("sql", block("sql"), "--format", "json", cwd=tmp_path).stdout)
    best = grounds[0]
    assert (best["lat"], best["lon"]) == RICH
    sales_a_day = 2 * POWER[1] * 2.5 * (250 * 3.2 + 80 * 6.5 + 30 * 9)
    assert best["value"] + 18 * 1800 == pytest.approx(sales_a_day * best["fishing_days"], rel=0.15)

    fishcast(*shlex.split(block("sh"))[1:], cwd=tmp_path)
    points = gpxpy.parse((tmp_path / "trip.gpx").read_text("utf-8")).waypoints
    assert [point.name for point in points] == ["TRIP01", "TRIP02", "TRIP03", "TRIP04", "TRIP05"]
    for point, ground in zip(points, grounds, strict=True):  # one centre lies on Kabara, and moves off it
        assert (point.latitude, point.longitude) == pytest.approx((ground["lat"], ground["lon"]), abs=0.1)
