-- Written under the rules at the top of 40_trips.sql. Times are in days since the boat left.

CREATE OR REPLACE MACRO end_of_period(period_start, period) AS
    CASE period WHEN 'month' THEN last_day(period_start) + 1 ELSE least(period_start + 8, make_date(year(period_start) + 1, 1, 1)) END;
COMMENT ON MACRO end_of_period IS 'The first day after a `month` or `8day` period.';

CREATE OR REPLACE MACRO days_of_period(period_start, period, day_0, since, until) AS greatest(0,
    least(until, end_of_period(period_start, period) - day_0) - greatest(since, period_start - day_0)
);
COMMENT ON MACRO days_of_period IS 'How many of the days from `day_0 + since` to `day_0 + until` fall in a `month` or `8day` period.';

CREATE OR REPLACE MACRO trip_terms(from_port, prices, effort_per_day, days_at_sea, speed_knots, cost_per_day, vessel, leaving) AS TABLE
SELECT *, vessel_edge(asked_fishery, asked_vessel) * asked_effort / CASE effort_unit WHEN '1000 hooks' THEN 1000 ELSE 1 END AS daily_effort
FROM (
    SELECT *, count(*) OVER () AS priced_count,
           coalesce(asked_start, max(CASE WHEN today() < end_of_period(last_forecast, period)
                                     THEN greatest(today(), first_forecast) ELSE first_forecast END) OVER ()) AS departure,
           min(effort_unit) OVER () AS one_unit, max(effort_unit) OVER () AS other_unit,
           first(fishery) OVER finest_first AS finest, first(cell_degrees) OVER finest_first AS side,
           first(south) OVER finest_first AS finest_south, first(west) OVER finest_first AS finest_west
    FROM (
        SELECT from_port::VARCHAR AS asked_port, vessel::VARCHAR AS asked_vessel, leaving::DATE AS asked_start,
               effort_per_day::DOUBLE AS asked_effort, days_at_sea::DOUBLE AS asked_days, speed_knots::DOUBLE AS asked_knots,
               cost_per_day::DOUBLE AS asked_cost, unnest(map_values(prices))::DOUBLE AS asked_price,
               unnest(CASE WHEN cardinality(prices) > 0 THEN map_keys(prices)::VARCHAR[]
                      ELSE error('give prices by fishery, like MAP {''albacore'': 3.5}') END) AS asked_fishery
    ) asked
    LEFT JOIN (
        SELECT fishery, period, south, west, cell_degrees, first_forecast, last_forecast,
               split_part(unit, ' per ', 1) AS catch_unit, unit[length(split_part(unit, ' per ', 1)) + 6:] AS effort_unit
        FROM fisheries JOIN (
            SELECT fishery, min(target_start) AS first_forecast, max(target_start) AS last_forecast
            FROM latest_forecasts GROUP BY fishery
        ) USING (fishery)
    ) known ON fishery = asked_fishery
    WINDOW finest_first AS (ORDER BY cell_degrees, fishery)
) terms
WHERE CASE
    WHEN NOT EXISTS (FROM ports WHERE port = asked_port) THEN error(concat(
        'there is no port ', asked_port, '; the ports are: ',
        (SELECT coalesce(string_agg(port, ', ' ORDER BY port), 'none') FROM ports), '. Add [port.NAME] and run `fishcast ingest`'))
    WHEN fishery IS NULL THEN error(concat('no forecast for the fishery ', asked_fishery))
    WHEN NOT coalesce(isfinite(asked_price), false) THEN error(concat('the price of ', asked_fishery, ' must be a number'))
    WHEN NOT coalesce(least(asked_effort, asked_days, asked_knots) > 0 AND asked_cost >= 0
                      AND isfinite(asked_effort + asked_days + asked_knots + asked_cost), false)
        THEN error('effort_per_day, days_at_sea and speed_knots must be above 0, and cost_per_day 0 or more')
    WHEN one_unit <> other_unit THEN error(concat(
        'these fisheries count catch per ', one_unit, ' and per ', other_unit, ', and effort_per_day cannot be both; plan them apart'))
    WHEN effort_unit = '1000 hooks' AND asked_effort < 10 THEN error('effort_per_day is in single hooks, such as 2500')
    WHEN effort_unit = 'day' AND asked_effort > 1 THEN error('these fisheries count effort in days, so effort_per_day is at most 1')
    WHEN greatest(abs(sin(pi() * cell_degrees / side)), abs(sin(pi() * (south - finest_south) / side)),
                  abs(sin(pi() * ((finest_west - west + 540) % 360 - 180) / side))) > 1e-4
        THEN error(concat('the cells of ', finest, ' do not fit inside those of ', asked_fishery, '; plan them apart'))
    WHEN asked_days - 1e-6 > (SELECT sum(days_of_period(target_start, period, departure, 0, asked_days))
                             FROM (SELECT DISTINCT fishery AS own, target_start FROM latest_forecasts) WHERE own = asked_fishery)
        THEN error(concat(asked_fishery, ' has no forecast for some days of a trip that leaves on ', departure,
                          '; its forecast periods start between ', first_forecast, ' and ', last_forecast))
    ELSE true
END;
COMMENT ON MACRO TABLE trip_terms IS 'The checked arguments of `plan_trip`, with a row for each fishery.';

CREATE OR REPLACE MACRO plan_trip(from_port, prices, effort_per_day, days_at_sea, speed_knots, cost_per_day, vessel := NULL, leaving := NULL) AS TABLE
SELECT row_number() OVER (ORDER BY sum(asked_price * amount) DESC, distance_nm, lat, lon)::INTEGER AS rank, lat, lon,
       round(distance_nm)::INTEGER AS distance_nm, departure + floor(one_way)::INTEGER AS arrives,
       2 * one_way AS steaming_days, asked_days - 2 * one_way AS fishing_days,
       sum(asked_price * amount) AS revenue, asked_cost * asked_days AS cost,
       sum(asked_price * amount) - asked_cost * asked_days AS value,
       map(list(asked_fishery ORDER BY asked_fishery), list(round(amount, 3) ORDER BY asked_fishery)) AS catch,
       map(list(asked_fishery ORDER BY asked_fishery), list(catch_unit ORDER BY asked_fishery)) AS catch_unit,
       max(zone) FILTER (asked_fishery = finest) AS zone, bool_or(is_simulated) AS is_simulated
FROM (
    SELECT g.lat, g.lon, distance_nm, one_way, departure, asked_days, asked_cost, asked_fishery, priced_count, finest, asked_price,
           catch_unit, zone, is_simulated,
           sum(cpue * daily_effort * days_of_period(target_start, period, departure, one_way, asked_days - one_way)) AS amount
    FROM (
        SELECT terms.*, lat, lon, distance_nm, distance_nm / asked_knots / 24 AS one_way
        FROM trip_terms(from_port, prices, effort_per_day, days_at_sea, speed_knots, cost_per_day, vessel, leaving) terms
        LEFT JOIN sea_distances d ON port = asked_port AND d.fishery = finest
    ) g
    -- Each fishery's forecast is that of its cell that holds the ground. Inner joins would let DuckDB skip the checks.
    LEFT JOIN (
        SELECT fishery, target_start, cpue, rank, zone, f.is_simulated, floor((lat - south) / cell_degrees) AS y,
               floor((lon - west + 360) % 360 / cell_degrees) AS x
        FROM latest_forecasts f JOIN fisheries USING (fishery)
    ) f ON f.fishery = asked_fishery AND y = floor((g.lat - south) / cell_degrees)
        AND x = floor((g.lon - west + 360) % 360 / cell_degrees)
    WHERE target_start IS NULL OR days_of_period(target_start, period, departure, one_way, asked_days - one_way) > 0
    GROUP BY g.lat, g.lon, distance_nm, one_way, departure, asked_days, asked_cost, asked_fishery, priced_count, finest, asked_price,
             catch_unit, zone, is_simulated
    HAVING count(rank) = count(*)
) by_fishery
GROUP BY lat, lon, by_fishery.distance_nm, one_way, departure, asked_days, asked_cost, priced_count
HAVING count(*) = priced_count
ORDER BY 1;
COMMENT ON MACRO TABLE plan_trip IS 'The grounds that are open for every priced fishery on the days fished, by the expected value of a trip there and back.';
