CREATE OR REPLACE TABLE forecast_changes AS
WITH previous_sets AS (
    SELECT arg_max(s.set_id, s.issued) AS set_id
    FROM forecast_sets s
    JOIN (SELECT DISTINCT fishery, issued FROM latest_forecasts) latest USING (fishery)
    WHERE s.model = 'ensemble' AND s.kind <> 'backtest' AND s.is_current AND s.issued < latest.issued
    GROUP BY fishery
)
SELECT fishery, now.issued, before.issued AS previous_issued, now.lead, target_start, lat, lon,
       now.cpue, before.cpue AS previous_cpue, now.cpue - before.cpue AS change,
       now.normal - before.normal AS normal_change, now.catch_part - before.catch_part AS catch_change,
       now.ocean_part - before.ocean_part AS ocean_change, now.p_central - before.p_central AS p_central_change,
       unit, rank, is_closed, is_simulated
FROM latest_forecasts now
JOIN (FROM forecasts WHERE set_id IN (FROM previous_sets)) before USING (fishery, target_start, lat, lon)
ORDER BY fishery, now.lead, rank;
