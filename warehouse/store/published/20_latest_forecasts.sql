-- A table, not a view, so that the commonest query never touches the archive.
CREATE OR REPLACE TABLE latest_forecasts AS
WITH newest AS (
    SELECT set_id, fishery, unit, is_simulated, newest_period AS newest_catch
    FROM forecast_sets
    JOIN fisheries USING (fishery)
    JOIN input_ages USING (run_id, fishery, issued)
    WHERE model = 'ensemble' AND kind <> 'backtest' AND is_current AND source = catch_source
    QUALIFY issued = max(issued) OVER (PARTITION BY fishery)
),
recent_fishing AS (
    SELECT fishery, lat, lon, period_start
    FROM observations JOIN newest USING (fishery)
    WHERE period_start <= newest_catch AND period_start > newest_catch - INTERVAL 10 YEAR
),
served AS (
    SELECT *, coalesce(visits, 0)::INTEGER AS times_fished
    FROM forecasts
    JOIN newest USING (set_id, fishery)
    JOIN (SELECT fishery, count(DISTINCT period_start) AS periods FROM recent_fishing GROUP BY ALL) USING (fishery)
    LEFT JOIN (SELECT fishery, lat, lon, count(*) AS visits FROM recent_fishing GROUP BY ALL) USING (fishery, lat, lon)
)
SELECT fishery, issued, lead, target_start, lat, lon, cpue, cpue_p10, cpue_p90, unit, p_central, is_central,
       CASE WHEN times_fished > 0 THEN
           row_number() OVER (PARTITION BY fishery, lead, times_fished > 0 ORDER BY cpue DESC, lat, lon)
       END::INTEGER AS rank,
       times_fished, times_fished / periods AS fished_share,
       normal, catch_part, ocean_part, is_simulated, model, run_id, model_id
FROM served
ORDER BY fishery, lead, rank;
