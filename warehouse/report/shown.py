"""The newest forecasts as they may be passed on: a cell that exports withhold has no figures and no rank."""

from duckdb import DuckDBPyConnection

SHOWN = """
    CREATE OR REPLACE TEMP VIEW shown_forecasts AS
    WITH withheld AS (
        SELECT fishery, issued, lead, lat, lon FROM withheld_cells JOIN forecast_sets USING (set_id, fishery)
        WHERE is_current AND NOT {is_private}
    )
    SELECT * REPLACE (CASE WHEN rank NOTNULL THEN row_number() OVER best_first END AS rank), false AS is_withheld
    FROM latest_forecasts ANTI JOIN withheld USING (fishery, issued, lead, lat, lon)
    WINDOW best_first AS (PARTITION BY fishery, lead ORDER BY rank NULLS LAST)
    UNION ALL BY NAME
    SELECT fishery, model, issued, run_id, lead, target_start, lat, lon, is_closed, zone, zone_share,
           true AS is_withheld
    FROM latest_forecasts SEMI JOIN withheld USING (fishery, issued, lead, lat, lon)
"""


def define_shown_forecasts(snapshot: DuckDBPyConnection, is_private: bool = False) -> None:
    snapshot.execute(SHOWN.format(is_private=is_private))
