-- The live record is the last forecast made during each issue period, even if a later replay has replaced it.
WITH live AS (
    SELECT max(set_id) AS set_id, arg_max(catch_delay, set_id) AS catch_delay
    FROM forecast_sets
    WHERE fishery = $fishery AND kind = 'live'
    GROUP BY model, issued
),
-- Models forecast against the medians of their training years, so outcomes are judged by earlier years' too.
outcomes AS (
    SELECT period_start, lat, lon, cpue, is_central, label, year(period_start) AS year,
           month(CASE period WHEN 'month' THEN period_start
                 ELSE DATE '2000-12-31' + dayofyear(period_start)::INTEGER END) AS month
    FROM observations LEFT JOIN fisheries USING (fishery)
    WHERE fishery = $fishery
),
medians AS (
    SELECT later.year, month, median(cpue) AS median
    FROM (SELECT DISTINCT year, month FROM outcomes WHERE label = 'median') AS later
    JOIN outcomes USING (month)
    WHERE outcomes.year < later.year
    GROUP BY ALL
),
scored AS (
    SELECT *, 'live' AS kind FROM (FROM forecasts UNION ALL FROM forecast_history) JOIN live USING (set_id)
    UNION ALL BY NAME
    SELECT *, 'backtest' AS kind FROM backtests
)
SELECT kind, catch_delay, lead, model, target_start, scored.lat, scored.lon, scored.cpue, cpue_p10, cpue_p90, p_central,
       p_catch, outcomes.cpue AS observed, coalesce(outcomes.cpue > median, outcomes.is_central) AS was_central
FROM scored
JOIN outcomes ON period_start = target_start AND outcomes.lat = scored.lat AND outcomes.lon = scored.lon
LEFT JOIN medians USING (year, month)
WHERE fishery = $fishery AND target_start < $ended_by
