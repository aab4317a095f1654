-- An 8-day period may reach into the next month, but never into the next year.
CREATE OR REPLACE MACRO closed_during(closed_months, period_start, period) AS coalesce(
    list_contains(closed_months, month(period_start))
    OR (period = '8day' AND list_contains(closed_months, greatest(month(period_start), month(period_start + 7)))),
    false
);
COMMENT ON MACRO closed_during IS 'Whether any day of a `month` or `8day` period falls in one of the months.';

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
       is_simulated, model, run_id, model_id, set_id
FROM forecasts
JOIN fisheries USING (fishery)
LEFT JOIN cell_areas USING (fishery, lat, lon)
WHERE model = 'ensemble';

-- Whatever recommends goes by `rank`, so closed cells have none. Nor do rarely fished ones, where one lucky haul would
-- often top the list. Rarity is relative, so that a small fleet has grounds too.
CREATE OR REPLACE TABLE latest_forecasts AS
SELECT * REPLACE (
    CASE WHEN NOT (is_rarely_fished OR is_closed) THEN
        row_number() OVER (PARTITION BY fishery, lead, is_rarely_fished OR is_closed ORDER BY rank)
    END::INTEGER AS rank
)
FROM (
    SELECT latest_forecasts.*,
           times_fished < greatest(max(times_fished) OVER (PARTITION BY fishery) / 10, 1) AS is_rarely_fished,
           closed_during(closed_months, target_start, period) AS is_closed, zone, zone_share
    FROM latest_forecasts
    JOIN fisheries USING (fishery)
    LEFT JOIN cell_areas USING (fishery, lat, lon)
)
ORDER BY fishery, lead, rank;

CREATE OR REPLACE TABLE zone_forecasts AS
SELECT fishery, area, zone, lead, target_start, count(*)::INTEGER AS cells,
       weighted_avg(cpue, share * cos(radians(lat))) AS cpue, weighted_avg(normal, share * cos(radians(lat))) AS normal,
       max(cpue) AS best_cpue, min(rank) AS best_rank, unit, is_simulated
FROM (SELECT * EXCLUDE (zone) FROM latest_forecasts WHERE rank IS NOT NULL)
JOIN area_cells USING (fishery, lat, lon)
JOIN areas USING (fishery, area, zone)
WHERE kind = 'zone'
GROUP BY fishery, area, zone, lead, target_start, unit, is_simulated
ORDER BY fishery, lead, best_rank;
