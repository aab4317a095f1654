"""Which grounds become waypoints, and what is said of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import polars as pl

from warehouse.errors import Refusal
from warehouse.exports.selection import ExportedForecast
from warehouse.store.database import Database, frame, scalar

TOP = "FROM latest_forecasts WHERE fishery = ? AND lead = ? AND rank <= ? ORDER BY rank"
# Nothing else in a query's answer is written, for it may be a vessel's name or its catch.
TRIP_NOTES = {
    "distance_nm": "{:.0f} nm",
    "steaming_days": "{:.1f} days steaming",
    "fishing_days": "{:.1f} days fishing",
}


@dataclass(frozen=True)
class Waypoint:
    name: str  # short and plain, for old plotters
    lat: float
    lon: float
    notes: Sequence[str]


def top_grounds(db: Database, forecasts: list[ExportedForecast], lead: int | None, top: int) -> list[Waypoint]:
    """With no lead, each fishery's first that has a forecast."""
    waypoints: list[Waypoint] = []
    for label, forecast in zip(_labels(db, forecasts), forecasts, strict=True):
        rows = forecast.rows.filter(pl.col("lead") == (lead or pl.col("lead").min()))
        if rows.is_empty():
            leads = ", ".join(map(str, forecast.rows["lead"].unique().sort()))
            raise Refusal(f"{forecast.fishery} has no forecast at lead {lead}; its leads are {leads}")
        grounds = frame(db, TOP, [forecast.fishery, rows["lead"][0], top])
        # Its neighbours in the order would give a withheld figure away.
        is_shown = grounds.join(rows.filter("is_withheld"), ["lat", "lon"], "semi").is_empty()
        for row in grounds.iter_rows(named=True):
            notes = [f"{row['fishery']} from {row['target_start']}", f"rank {row['rank']}"]
            notes += [f"{row['cpue']:,.{_decimals(row['cpue'])}f} {row['unit']}"] * is_shown
            waypoints.append(Waypoint(f"{label}-{row['rank']:02}", row["lat"], row["lon"], notes))
    if not waypoints:
        raise Refusal("no ground has a rank: all are closed, rarely fished or out of season")
    return waypoints


def queried_grounds(db: Database, query: str, top: int) -> list[Waypoint]:
    try:
        answer = db.sql(query)
        rows = [] if answer is None else answer.limit(top).to_arrow_table().to_pylist()
    except duckdb.Error as error:
        raise Refusal(f"--grounds: {error}") from None
    if not rows:
        raise Refusal("--grounds: the query gives no grounds; a trip may be too short to reach any")
    return [_of_a_trip(place, row) for place, row in enumerate(rows, 1)]


def _of_a_trip(place: int, row: dict[str, Any]) -> Waypoint:
    try:
        lat, lon = float(row["lat"]), float(row["lon"])
        notes = [text.format(float(row[name])) for name, text in TRIP_NOTES.items() if row.get(name) is not None]
    except KeyError, TypeError, ValueError:
        raise Refusal("--grounds: each row needs numbers in `lat` and `lon`, as `plan_trip` gives them") from None
    if not (abs(lat) <= 90 and -180 <= lon <= 360):
        raise Refusal(f"--grounds: row {place} is off the globe; are `lat` and `lon` swapped?")
    return Waypoint(f"TRIP{place:02}", lat, lon, [f"choice {place}", *notes])


def _labels(db: Database, forecasts: list[ExportedForecast]) -> Iterator[str]:
    """The species' codes; a repeated one gets a number."""
    codes: list[str] = []
    for forecast in forecasts:
        species = scalar(db, "SELECT species FROM fisheries WHERE fishery = ?", [forecast.fishery])
        codes.append(code := re.sub("[^A-Z]", "", species)[:3] or "F")
        yield f"{code}{codes.count(code)}" if code in codes[:-1] else code


def _decimals(figure: float) -> int:
    return 0 if figure >= 100 else 1 if figure >= 10 else 3
