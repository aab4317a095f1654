WITH held AS (
    SELECT fishery, catch_source AS source, period_start, lat, lon FROM observations JOIN fisheries USING (fishery)
    UNION ALL
    SELECT fishery, source, period_start, lat, lon FROM support_observations
    UNION ALL
    SELECT fishery, source, period_start, lat, lon FROM ocean_series
    UNION ALL
    SELECT fishery, source, DATE '2001-01-01', lat, lon FROM ocean_normals
    UNION ALL
    SELECT fishery, source, period_start, NULL, NULL FROM indices WHERE source LIKE 'index.%'
)
SELECT period_start,
       least(1, count(DISTINCT (lat, lon)) / (SELECT greatest(count(*), 1) FROM cells WHERE fishery = $fishery AND is_sea))
           AS share
FROM held
WHERE fishery = $fishery AND source = $source
GROUP BY period_start
