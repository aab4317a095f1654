-- `forecast_outcomes`. It has no WITH, which DuckDB 1.4 loses when it reads a view.
SELECT forecast.fishery, kind, catch_delay, model, issued, lead, target_start, forecast.lat, forecast.lon,
       forecast.cpue, cpue_p10, cpue_p90, p_central, p_catch,
       -- An outcome is what the forecast's own average vessel would have caught, on sets that it had not read.
       CASE WHEN fleet_as_of ISNULL THEN outcome.cpue ELSE standardised_cpue * coalesce(power, 1) END AS observed,
       outcome.is_central AS was_central, effort, since
FROM (
    SELECT *
    FROM (FROM forecasts UNION ALL BY NAME FROM forecast_history)
    JOIN (
        -- The live forecast is the last one made during its issue period, even if a replay has since replaced it.
        SELECT set_id, kind, catch_delay, fleet_as_of, sets_before FROM forecast_sets WHERE kind <> 'backtest'
        QUALIFY set_id = max(set_id) OVER (PARTITION BY fishery, model, issued, kind) AND (kind = 'live' OR is_current)
    ) USING (set_id)
    UNION ALL BY NAME
    SELECT * FROM backtests JOIN (SELECT set_id, kind, fleet_as_of, sets_before FROM forecast_sets) USING (set_id)
    UNION ALL BY NAME
    SELECT *, 'holdout' AS kind FROM holdouts
) AS forecast
JOIN (SELECT fishery, scored_before FROM scored_periods) USING (fishery)
LEFT JOIN fleet_power USING (fishery, fleet_as_of)
JOIN (
    SELECT *, period_start AS since FROM observations WHERE is_complete UNION ALL BY NAME FROM later_observations
) AS outcome
    ON outcome.fishery = forecast.fishery AND since = greatest(target_start, sets_before)
    AND outcome.lat = forecast.lat AND outcome.lon = forecast.lon
WHERE target_start < scored_before
