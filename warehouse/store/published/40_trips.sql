-- Inside these macros every column is qualified, so a bare name is always a parameter.

CREATE OR REPLACE MACRO nautical_miles(lat1, lon1, lat2, lon2) AS
CASE WHEN abs(lat1) > 90 OR abs(lat2) > 90 THEN error('a latitude is beyond 90: give latitude first, then longitude')
ELSE 2 * 3440.065 * asin(least(1, sqrt(
    pow(sin(radians(lat2 - lat1) / 2), 2)
    + cos(radians(lat1)) * cos(radians(lat2)) * pow(sin(radians(lon2 - lon1) / 2), 2)
))) + 0 * (lat1 + lon1 + lat2 + lon2) END;  -- `least` skips NULL, and an unknown position has no distance
COMMENT ON MACRO nautical_miles IS 'The great-circle distance between two positions in degrees.';

CREATE OR REPLACE MACRO grounds(fishery, lead) AS TABLE
SELECT f.* FROM latest_forecasts f
WHERE CASE
    WHEN fishery NOT IN (SELECT known.fishery FROM latest_forecasts known) THEN error(concat(
        'no forecast for the fishery ', fishery, '; choose from ',
        (SELECT string_agg(DISTINCT known.fishery, ', ') FROM latest_forecasts known)
    ))
    ELSE f.fishery = fishery AND f.lead = lead AND f.rank IS NOT NULL
END
ORDER BY f.rank;
COMMENT ON MACRO TABLE grounds IS 'The open cells with a fishing history, best first, from `latest_forecasts`.';

CREATE OR REPLACE MACRO best_grounds(fishery, port_lat, port_lon, range_nm, lead) AS TABLE
SELECT g.rank, g.target_start, g.lat, g.lon, round(nautical_miles(port_lat, port_lon, g.lat, g.lon))::INTEGER AS distance_nm,
       g.cpue, g.cpue_p10, g.cpue_p90, g.unit, g.p_central, g.fished_share, g.zone, g.zone_share, g.is_simulated
FROM grounds(fishery, lead) g
WHERE nautical_miles(port_lat, port_lon, g.lat, g.lon) <= range_nm
ORDER BY g.rank;
COMMENT ON MACRO TABLE best_grounds IS 'The `grounds` whose centre is within range of a port by great circle, best first.';

CREATE OR REPLACE MACRO trade_off(target, avoid, lead) AS TABLE
WITH weights AS (SELECT unnest(map_keys(avoid)) AS other, unnest(map_values(avoid))::DOUBLE AS weight),
-- Cells closed to another fishery are kept: its fish are still there.
others AS (
    SELECT w.other, w.weight, g.lat, g.lon, f.cpue
    FROM grounds(target, lead) g
    CROSS JOIN weights w
    LEFT JOIN latest_forecasts f
        ON f.fishery = w.other AND f.target_start = g.target_start AND f.lat = g.lat AND f.lon = g.lon
),
comparable AS (
    SELECT o.other, avg(o.cpue) AS mean_cpue
    FROM others o
    GROUP BY o.other
    HAVING CASE
        WHEN count(o.cpue) > 0 AND o.other IN (
            SELECT b.fishery FROM fisheries a JOIN fisheries b USING (cell_degrees, period) WHERE a.fishery = target
        ) THEN true
        ELSE error(concat(o.other, ' has no forecast for the same cells and period as ', target))
    END
),
penalties AS (
    SELECT o.lat, o.lon, sum(o.weight * coalesce(o.cpue / nullif(c.mean_cpue, 0), 0)) AS penalty
    FROM others o JOIN comparable c USING (other)
    GROUP BY o.lat, o.lon
    HAVING count(o.cpue) = count(*)  -- an unknown bycatch is not a low one
),
scored AS (
    SELECT g.*, g.cpue / nullif(avg(g.cpue) OVER (), 0) AS gain, p.penalty
    FROM grounds(target, lead) g JOIN penalties p USING (lat, lon)
)
SELECT s.gain - s.penalty AS score, s.gain, s.penalty, s.rank, s.target_start, s.lat, s.lon, s.cpue, s.unit,
       s.fished_share, s.zone, s.is_simulated
FROM scored s
ORDER BY score DESC NULLS LAST, s.rank;
COMMENT ON MACRO TABLE trade_off IS 'The target''s `grounds`, scored as its relative CPUE less the weighted relative CPUE of each fishery in the map `avoid`.';
