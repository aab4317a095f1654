-- The live record is the last forecast made during each issue period, even if a later replay has replaced it.
WITH live AS (
    SELECT max(set_id) AS set_id, arg_max(catch_delay, set_id) AS catch_delay
    FROM forecast_sets
    WHERE fishery = $fishery AND kind = 'live'
    GROUP BY model, issued
),
terms AS (
    SELECT set_id, sets_before, CASE WHEN fleet_as_of NOTNULL THEN coalesce(power, 1) END AS power
    FROM forecast_sets LEFT JOIN fleet_power USING (fishery, fleet_as_of)
    WHERE fishery = $fishery
),
outcomes AS (
    SELECT since, period_start, lat, lon, cpue, standardised_cpue, is_central, label, year(period_start) AS year,
           month(CASE period WHEN 'month' THEN period_start
                 ELSE DATE '2000-12-31' + dayofyear(period_start)::INTEGER END) AS month
    FROM (SELECT *, period_start AS since FROM observations WHERE is_complete UNION ALL BY NAME FROM later_observations)
    LEFT JOIN fisheries USING (fishery)
    WHERE fishery = $fishery
),
-- Models forecast against the medians of their training years, so outcomes are judged by earlier years' too.
medians AS (
    SELECT later.year, month, median(standardised_cpue) AS median
    FROM (SELECT DISTINCT year, month FROM outcomes WHERE label = 'median') AS later
    JOIN outcomes USING (month)
    WHERE outcomes.year < later.year AND since = period_start
    GROUP BY ALL
),
scored AS (
    SELECT *, 'live' AS kind FROM (FROM forecasts UNION ALL FROM forecast_history) JOIN live USING (set_id)
    UNION ALL BY NAME
    SELECT *, 'backtest' AS kind FROM backtests
)
-- An outcome is what the forecast's own average vessel would have caught, on sets that the forecast had not read.
SELECT kind, catch_delay, lead, model, target_start, scored.lat, scored.lon, scored.cpue, cpue_p10, cpue_p90, p_central,
       p_catch, coalesce(standardised_cpue * power, outcomes.cpue) AS observed,
       coalesce(standardised_cpue > median, outcomes.is_central) AS was_central
FROM scored
LEFT JOIN terms USING (set_id)
JOIN outcomes ON since = greatest(target_start, sets_before) AND outcomes.lat = scored.lat AND outcomes.lon = scored.lon
LEFT JOIN medians USING (year, month)
WHERE fishery = $fishery AND target_start < $ended_by
