"""The numbers behind a fishery's map, packed small."""

import json
import math
from calendar import month_abbr

from duckdb import DuckDBPyConnection

from warehouse.report.coast import land_in
from warehouse.report.rows import Row, rows

# Cells times leads, at about 35 bytes each. Past it the later leads get no map, so that the page can still be mailed.
MOST_MAPPED = 100_000
# Degrees of height for each of width, so that a long, thin box still shows the land around it.
FLATTEST = 0.36

# Figures are whole numbers: CPUE in units of its last decimal, and chances in percent.
LAYERS = r"""
    WITH cells AS (
        SELECT lead, rank, times_fished, is_withheld::INTEGER AS withheld,
               floor((lat - south) / cell_degrees)::INTEGER AS row,
               floor((lon - west + 360) % 360 / cell_degrees)::INTEGER AS col,
               (COLUMNS('^(cpue.*|normal|catch_part|ocean_part)$') * $2::DOUBLE)::BIGINT AS '\1',
               (p_central * 100)::INTEGER AS p_central, (p_catch * 100)::INTEGER AS p_catch,
               is_closed::INTEGER AS closed, is_rarely_fished::INTEGER AS rare, is_out_of_season::INTEGER AS off_season,
               list_position($3::VARCHAR[], zone) - 1 AS zone, (zone_share * 100)::INTEGER AS zone_share
        FROM shown_forecasts JOIN fisheries USING (fishery)
        WHERE fishery = $1
        QUALIFY dense_rank() OVER (ORDER BY lead) * count(*) OVER (PARTITION BY lead) <= $4
    )
    SELECT lead, list(COLUMNS(* EXCLUDE (lead)) ORDER BY row, col) AS '\0' FROM cells GROUP BY lead
"""
AREAS = """
    WITH leads AS (SELECT DISTINCT lead, target_start FROM shown_forecasts WHERE fishery = $1)
    SELECT zone, kind, outline, closed_months AS months,
           array(SELECT lead FROM leads WHERE closed_during(closed_months, target_start, period)) AS closed_leads,
           array(
               SELECT [floor((lat - south) / cell_degrees), floor((lon - west + 360) % 360 / cell_degrees)]::INTEGER[]
               FROM area_cells c WHERE (c.fishery, c.area, c.zone) = ($1, areas.area, areas.zone) AND kind = 'closure'
           ) AS closed_cells
    FROM areas JOIN fisheries USING (fishery) WHERE fishery = $1 ORDER BY kind DESC, zone, area
"""


def map_of(db: DuckDBPyConnection, fishery: Row, usual_best: float) -> Row:
    name, frame = fishery["fishery"], _frame(fishery)
    decimals = max(0, 2 - math.floor(math.log10(usual_best or 1)))
    areas = rows(db, AREAS, name)
    zones = [area["zone"] for area in areas]
    layers = rows(db, LAYERS, name, 10**decimals, zones, MOST_MAPPED)
    return {
        "grid": {key: fishery[key] for key in ("south", "west", "cell_degrees")},
        "frame": frame,
        "land": land_in(**frame),
        "decimals": decimals,
        "layers": {layer["lead"]: layer for layer in layers},
        "areas": [
            area | {"outline": json.loads(area["outline"]), "months": in_words(area["months"])} for area in areas
        ],
    }


def in_words(months: list[int] | None) -> str:
    """Runs of months, such as `Jun, Nov to Feb`."""
    if not months or len(months) == 12:
        return "all year"
    firsts = [month for month in months if (month - 2) % 12 + 1 not in months]
    lasts = [month for month in months if month % 12 + 1 not in months]
    ends = [min(lasts, key=lambda last: (last - first) % 12) for first in firsts]
    return ", ".join(
        month_abbr[first] + (f" to {month_abbr[last]}" if last != first else "")
        for first, last in zip(firsts, ends, strict=True)
    )


def _frame(box: Row) -> dict[str, float]:
    width, height = box["east"] - box["west"], box["north"] - box["south"]
    margin = 0.04 * max(width, height)
    beside, above = max(margin, (height - width) / 2), max(margin, (FLATTEST * width - height) / 2)
    return {
        "west": box["west"] - beside,
        "south": max(box["south"] - above, -90),
        "east": box["east"] + beside,
        "north": min(box["north"] + above, 90),
    }
