"""What the page says, read from the published file."""

from duckdb import DuckDBPyConnection

from warehouse.normals import NORMAL_YEARS
from warehouse.report.maps import map_of
from warehouse.report.rows import Row, rows
from warehouse.report.shown import define_shown_forecasts

TOP_GROUNDS = 10
COMMON_ZEROS = 0.1  # from this share of empty cells on, the chance of any catch is shown

# The page is passed on, so it quotes no message: one can name a server's path, a vessel's file or a fished cell.
NOTICES = "SELECT fishery, cause, started_at FROM notices JOIN runs USING (run_id) ORDER BY fishery"
ISSUE = f"""
    SELECT issued, run_id, kind, newest_period AS newest_catch, usual_best,
           has_chance AND (
               SELECT avg((cpue = 0)::INTEGER) FROM observations
               WHERE fishery = $1 AND period_start <= newest_period
                 AND period_start > newest_period - INTERVAL {NORMAL_YEARS} YEAR
           ) >= {COMMON_ZEROS} AS has_zeros
    FROM (
        SELECT fishery, model, issued, run_id, count(p_catch) > 0 AS has_chance,
               coalesce(quantile_cont(cpue, 0.98) FILTER (times_fished > 0), max(cpue)) AS usual_best
        FROM shown_forecasts WHERE fishery = $1 GROUP BY ALL
    )
    JOIN forecast_sets USING (fishery, model, issued, run_id)
    JOIN input_ages USING (fishery, issued, run_id)
    WHERE is_own_catch
"""
LEADS = """
    SELECT lead, target_start, bool_and(is_closed) AS is_all_closed, countif(is_withheld)::INTEGER AS withheld,
           bool_or(NOT is_rarely_fished AND NOT is_out_of_season) AS has_history,
           CASE period WHEN 'month' THEN last_day(target_start)
                ELSE least(target_start + 7, make_date(year(target_start), 12, 31)) END AS last_day
    FROM shown_forecasts JOIN fisheries USING (fishery) WHERE fishery = $1 GROUP BY ALL ORDER BY lead
"""
GROUNDS = f"FROM shown_forecasts WHERE fishery = $1 AND rank <= {TOP_GROUNDS} ORDER BY lead, rank"
SKILL = "FROM latest_skill WHERE fishery = $1 ORDER BY lead, kind"
# For each lead, the record that is most like today's forecast: a live one of some length, else the fairest backtest.
OUTCOMES = """
    WITH records AS (
        SELECT fishery, lead, kind, catch_delay, count(*) AS periods
        FROM recent_outcomes WHERE fishery = $1 GROUP BY ALL
    ),
    chosen AS (
        SELECT fishery, lead, kind, catch_delay
        FROM records
        LEFT JOIN (SELECT fishery, lead, kind, catch_delay, true AS is_nearest FROM latest_skill)
            USING (fishery, lead, kind, catch_delay)
        QUALIFY row_number() OVER (PARTITION BY lead ORDER BY
            kind = 'live' AND records.periods >= 6 DESC, is_nearest NULLS LAST, records.periods DESC, kind, catch_delay
        ) = 1
    )
    SELECT lead, kind, o.catch_delay, list(epoch_ms(target_start) ORDER BY target_start) AS target,
           list(top_forecast::FLOAT ORDER BY target_start) AS top_forecast,
           list(top_caught::FLOAT ORDER BY target_start) AS top_caught,
           list(all_caught::FLOAT ORDER BY target_start) AS all_caught
    FROM recent_outcomes o JOIN chosen USING (fishery, lead, kind)
    WHERE o.catch_delay IS NOT DISTINCT FROM chosen.catch_delay
    GROUP BY ALL
"""
AGES = "FROM input_ages WHERE (fishery, issued, run_id) = ($1, $2, $3) ORDER BY source"
WARNINGS = """
    SELECT DISTINCT subject, expectation FROM checks
    WHERE fishery = $1 AND run_id = $2 AND NOT success ORDER BY ALL
"""


def contents(db: DuckDBPyConnection, is_private: bool) -> Row:
    define_shown_forecasts(db, is_private)
    fisheries = rows(db, "FROM fisheries ANTI JOIN dropped_fisheries USING (fishery) ORDER BY fishery")
    return {
        "notices": rows(db, NOTICES),
        "fisheries": [fishery | _forecast_of(db, fishery) for fishery in fisheries],
    }


def _forecast_of(db: DuckDBPyConnection, fishery: Row) -> Row:
    name = fishery["fishery"]
    issues = rows(db, ISSUE, name)
    if not issues:
        return {"issued": None}
    issue = issues[0]
    return issue | {
        "leads": rows(db, LEADS, name),
        "grounds": rows(db, GROUNDS, name),
        "skill": rows(db, SKILL, name),
        "outcomes": {series["lead"]: series for series in rows(db, OUTCOMES, name)},
        "ages": rows(db, AGES, name, issue["issued"], issue["run_id"]),
        "warnings": rows(db, WARNINGS, name, issue["run_id"]),
        "map": map_of(db, fishery, issue["usual_best"]),
    }
