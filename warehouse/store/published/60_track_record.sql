-- Skill falls as catch ages, so the record that speaks for a forecast is the one whose catch was about as old.
CREATE OR REPLACE TABLE latest_skill AS
WITH served AS (
    SELECT DISTINCT fishery, lead, target_start, greatest(age_months - 1, 0) AS actual_catch_delay, is_simulated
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
       catch_delay, actual_catch_delay, is_simulated, bias, zero_share, catch_skill, COLUMNS('gain_over_.*')
FROM served JOIN skill USING (fishery, lead)
WHERE model = 'ensemble'
-- Of backtests and holdouts, one speaks: long enough to tell, about as late, and then the longest.
QUALIFY row_number() OVER (
    PARTITION BY fishery, lead, kind = 'live'
    ORDER BY skill_low ISNULL, greatest(abs(catch_delay - actual_catch_delay), 2), periods DESC, catch_delay DESC, kind
) = 1
ORDER BY fishery, lead, kind;
