CREATE OR REPLACE VIEW ocean AS
SELECT fishery, variable, period_start, lat, lon, value, coverage, false AS is_normal
FROM ocean_series
UNION ALL
SELECT fishery, variable, period_start, lat, lon, value, coverage, true
FROM (
    SELECT fishery, period_start,
           CASE period WHEN 'month' THEN month(period_start) - 1 ELSE (dayofyear(period_start) - 1) // 8 END
               AS period_of_year
    FROM (SELECT fishery, period_start FROM observations UNION SELECT fishery, period_start FROM ocean_series)
    JOIN fisheries USING (fishery)
)
JOIN ocean_normals USING (fishery, period_of_year);
