-- An 8-day period may reach into the next month, but never into the next year.
CREATE OR REPLACE MACRO closed_during(closed_months, period_start, period) AS coalesce(
    list_contains(closed_months, month(period_start))
    OR (period = '8day' AND list_contains(closed_months, greatest(month(period_start), month(period_start + 7)))),
    false
);
COMMENT ON MACRO closed_during IS 'Whether any day of a `month` or `8day` period falls in one of the months.';

-- Leap years take a common year's months, so that seasons do not move.
CREATE OR REPLACE MACRO season_month(period_start, period) AS
month(CASE period WHEN 'month' THEN period_start ELSE DATE '2000-12-31' + dayofyear(period_start)::INTEGER END);
COMMENT ON MACRO season_month IS 'The calendar month to which a `month` or `8day` period belongs.';

CREATE OR REPLACE TABLE cell_areas AS
SELECT fishery, lat, lon,
       first(zone ORDER BY share DESC, zone) FILTER (kind = 'zone') AS zone,
       max(share) FILTER (kind = 'zone') AS zone_share,
       list_sort(list_distinct(flatten(list(coalesce(closed_months, []))))) AS closed_months
FROM area_cells JOIN areas USING (fishery, area, zone)
GROUP BY fishery, lat, lon;

CREATE OR REPLACE VIEW served_forecasts AS
SELECT fishery, issued, lead, target_start, lat, lon, cpue, cpue_p10, cpue_p90, unit, p_central, is_central,
       normal, catch_part, ocean_part,
       closed_during(closed_months, target_start, period) AS is_closed, zone, zone_share,
       is_simulated, model, run_id, model_id, set_id, p_catch
FROM forecasts
JOIN fisheries USING (fishery)
ANTI JOIN dropped_fisheries USING (fishery)
LEFT JOIN cell_areas USING (fishery, lat, lon)
WHERE model = 'ensemble';
