-- The live record is the last forecast made during each issue period, even if a later replay has replaced it.
WITH live AS (
    SELECT max(set_id) AS set_id, arg_max(catch_delay, set_id) AS catch_delay
    FROM forecast_sets
    WHERE fishery = $fishery AND kind = 'live'
    GROUP BY model, issued
),
scored AS (
    SELECT *, 'live' AS kind FROM (FROM forecasts UNION ALL FROM forecast_history) JOIN live USING (set_id)
    UNION ALL BY NAME
    SELECT *, 'backtest' AS kind FROM backtests
)
SELECT kind, catch_delay, lead, model, target_start, scored.lat, scored.lon, scored.cpue, cpue_p10, cpue_p90, p_central,
       observations.cpue AS observed, observations.is_central AS was_central
FROM scored
JOIN observations
  ON (observations.fishery, period_start, observations.lat, observations.lon)
   = (scored.fishery, target_start, scored.lat, scored.lon)
WHERE scored.fishery = $fishery AND target_start < $ended_by
