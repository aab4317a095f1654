-- Arguments are pasted into a macro's text, so a caller's column `lat` or `lead` would be taken for the macro's own.
-- Each table macro therefore names its arguments first, in `asked`, where no table is in sight.
-- None uses WITH, which DuckDB 1.4 loses when it reads the macro.

CREATE OR REPLACE MACRO nautical_miles(lat1, lon1, lat2, lon2) AS
CASE WHEN abs(lat1) > 90 OR abs(lat2) > 90 THEN error('a latitude is beyond 90: give latitude first, then longitude')
ELSE 2 * 3440.065 * asin(least(1, sqrt(
    pow(sin(radians(lat2 - lat1) / 2), 2)
    + cos(radians(lat1)) * cos(radians(lat2)) * pow(sin(radians(lon2 - lon1) / 2), 2)
))) + 0 * (lat1 + lon1 + lat2 + lon2) END;  -- `least` skips NULL, and an unknown position has no distance
COMMENT ON MACRO nautical_miles IS 'The great-circle distance between two positions in degrees.';

CREATE OR REPLACE MACRO grounds(of_fishery, at_lead) AS TABLE
SELECT f.*
FROM (
    SELECT CASE
        WHEN EXISTS (FROM latest_forecasts WHERE fishery = asked_fishery AND lead = asked_lead)
        THEN {'fishery': asked_fishery, 'lead': asked_lead}
        ELSE error(concat('no forecast for the fishery ', asked_fishery, ' at lead ', asked_lead))
    END AS known
    FROM (SELECT of_fishery AS asked_fishery, at_lead AS asked_lead) asked
)
JOIN latest_forecasts f ON fishery = known['fishery'] AND lead = known['lead']
WHERE rank IS NOT NULL
ORDER BY rank;
COMMENT ON MACRO TABLE grounds IS 'The open cells with a fishing history at that time of year, best first, from `latest_forecasts`.';

CREATE OR REPLACE MACRO best_grounds(of_fishery, port_lat, port_lon, range_nm, at_lead) AS TABLE
SELECT rank, target_start, lat, lon, round(nautical_miles(asked_lat, asked_lon, lat, lon))::INTEGER AS distance_nm,
       cpue, cpue_p10, cpue_p90, unit, p_central, fished_share, zone, zone_share, is_simulated, p_catch
FROM (SELECT port_lat AS asked_lat, port_lon AS asked_lon, range_nm AS asked_range) asked, grounds(of_fishery, at_lead)
WHERE nautical_miles(asked_lat, asked_lon, lat, lon) <= asked_range
ORDER BY rank;
COMMENT ON MACRO TABLE best_grounds IS 'The `grounds` whose centre is within range of a port by great circle, best first.';

CREATE OR REPLACE MACRO trade_off(target, avoid, at_lead) AS TABLE
SELECT gain - penalty AS score, *
FROM (
    SELECT cpue / nullif(avg(cpue) OVER (), 0) AS gain, sum(cost) AS penalty,
           rank, target_start, lat, lon, cpue, unit, fished_share, zone, is_simulated
    FROM (
        SELECT g.*, CASE
            WHEN count(o.cpue) OVER (PARTITION BY other) = 0
            THEN error(concat(other, ' has no forecast for the same cells and period as ', g.fishery))
            ELSE weight * o.cpue / greatest(avg(o.cpue) OVER (PARTITION BY other), 1e-12)
        END AS cost
        FROM (SELECT unnest(map_keys(avoid)) AS other, unnest(map_values(avoid))::DOUBLE AS weight) asked
        CROSS JOIN grounds(target, at_lead) g
        JOIN fisheries own ON own.fishery = g.fishery
        -- Cells closed to the other fishery count too: its fish are still there.
        LEFT JOIN (FROM latest_forecasts JOIN fisheries USING (fishery)) o
            ON o.fishery = other AND o.cell_degrees = own.cell_degrees AND o.period = own.period
            AND o.target_start = g.target_start AND o.lat = g.lat AND o.lon = g.lon
    )
    GROUP BY rank, target_start, lat, lon, cpue, unit, fished_share, zone, is_simulated
    HAVING count(cost) = count(*)  -- an unknown bycatch is not a low one
)
ORDER BY score DESC NULLS LAST, rank;
COMMENT ON MACRO TABLE trade_off IS 'The target''s `grounds` by relative CPUE, less that of each fishery in the map `avoid` times its weight.';

CREATE OR REPLACE MACRO vessel_grounds(of_fishery, of_vessel, at_lead) AS TABLE
SELECT rank, target_start, lat, lon, cpue * edge AS cpue, cpue_p10 * edge AS cpue_p10, cpue_p90 * edge AS cpue_p90,
       unit, p_central, fished_share, zone, zone_share, is_simulated
FROM (SELECT vessel_edge(of_fishery, of_vessel) AS edge) vessel, grounds(of_fishery, at_lead)
ORDER BY rank;
COMMENT ON MACRO TABLE vessel_grounds IS 'The `grounds`, with the CPUE that one vessel can expect with its usual gear.';
