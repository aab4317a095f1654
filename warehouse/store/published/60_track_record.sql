-- Skill falls as catch ages, so the record that speaks for a forecast is the one whose catch was about as old.
CREATE OR REPLACE TABLE latest_skill AS
WITH served AS (
    SELECT DISTINCT fishery, lead, target_start, greatest(age_months - 1, 0) AS hidden_months, is_simulated
    FROM (SELECT DISTINCT fishery, lead, target_start, issued, run_id FROM latest_forecasts)
    JOIN fisheries USING (fishery)
    JOIN input_ages USING (run_id, fishery, issued)
    WHERE is_own_catch
)
SELECT fishery, lead, target_start, kind,
       CASE WHEN skill_low IS NULL THEN 'too short to tell'
            WHEN skill_low > 0 THEN 'better than climatology'
            WHEN skill_high < 0 THEN 'worse than climatology'
            ELSE 'not clearly better than climatology' END AS verdict,
       skill, skill_low, skill_high, hit_rate, coverage, top_cpue_ratio, first_target, last_target, periods,
       catch_delay, hidden_months AS actual_catch_delay, is_simulated, bias, zero_share, catch_skill
FROM served JOIN skill USING (fishery, lead)
WHERE model = 'ensemble'
QUALIFY row_number() OVER (PARTITION BY fishery, lead, kind ORDER BY abs(catch_delay - hidden_months), catch_delay DESC) = 1
ORDER BY fishery, lead, kind;

CREATE OR REPLACE TABLE recent_outcomes AS
WITH recent_sets AS (
    SELECT set_id, kind, CASE kind WHEN 'backtest' THEN catch_delay END AS catch_delay, sets_before,
           CASE WHEN fleet_as_of NOTNULL THEN coalesce(power, 1) END AS power
    FROM forecast_sets LEFT JOIN fleet_power USING (fishery, fleet_as_of)
    JOIN (SELECT fishery, max(period_start) AS newest_catch FROM observations GROUP BY fishery) USING (fishery)
    WHERE model = 'ensemble' AND issued <= newest_catch
    QUALIFY issued > max(issued) OVER (PARTITION BY fishery, kind, CASE kind WHEN 'backtest' THEN catch_delay END)
        - INTERVAL 3 YEAR
),
recent AS (
    SELECT set_id, fishery, lead, target_start, lat, lon, cpue, cpue_p10, cpue_p90
    FROM forecasts WHERE set_id IN (SELECT set_id FROM recent_sets WHERE kind <> 'backtest')
    UNION ALL
    SELECT set_id, fishery, lead, target_start, lat, lon, cpue, cpue_p10, cpue_p90
    FROM backtests WHERE set_id IN (SELECT set_id FROM recent_sets WHERE kind = 'backtest')
),
paired AS (
    SELECT f.fishery, kind, catch_delay, lead, target_start, f.cpue AS forecast,
           coalesce(standardised_cpue * power, o.cpue) AS caught, caught BETWEEN cpue_p10 AND cpue_p90 AS is_inside,
           row_number() OVER (one_map ORDER BY f.cpue DESC, f.lat, f.lon) <= ceil(count(*) OVER one_map / 10) AS is_top
    FROM recent f
    JOIN recent_sets USING (set_id)
    JOIN (SELECT *, period_start AS since FROM observations WHERE is_complete UNION ALL BY NAME FROM later_observations) o
        ON (o.fishery, since, o.lat, o.lon) = (f.fishery, greatest(target_start, sets_before), f.lat, f.lon)
    WINDOW one_map AS (PARTITION BY f.fishery, kind, catch_delay, lead, target_start)
)
SELECT fishery, kind, catch_delay, lead, target_start, count(*)::INTEGER AS samples,
       avg(forecast) FILTER (is_top) AS top_forecast, avg(caught) FILTER (is_top) AS top_caught,
       avg(forecast) AS all_forecast, avg(caught) AS all_caught, avg(is_inside::INTEGER) AS coverage, unit, is_simulated
FROM paired JOIN fisheries USING (fishery)
GROUP BY ALL
ORDER BY fishery, kind, catch_delay, lead, target_start;
