-- A table, not a view, so that the commonest query never touches the archive.
CREATE OR REPLACE TABLE latest_forecasts AS
WITH newest AS (
    SELECT set_id, fishery, newest_period AS newest_catch
    FROM forecast_sets
    JOIN input_ages USING (run_id, fishery, issued)
    WHERE model = 'ensemble' AND kind <> 'backtest' AND is_current AND is_own_catch
    QUALIFY issued = max(issued) OVER (PARTITION BY fishery)
),
recent_fishing AS (
    SELECT fishery, lat, lon, period_start, season_month(period_start, period) AS month
    FROM observations JOIN newest USING (fishery) JOIN fisheries USING (fishery)
    WHERE period_start <= newest_catch AND period_start > newest_catch - to_years(getvariable('normal_years'))
),
served AS (
    SELECT *, coalesce(visits, 0)::INTEGER AS times_fished,
           -- Rarity is relative, so that a small fleet has grounds too.
           times_fished < greatest(max(times_fished) OVER (PARTITION BY fishery) / 10, 1) AS is_rarely_fished,
           NOT list_contains(coalesce(months, []), season_month(target_start, period)) AS is_out_of_season,
           NOT (is_rarely_fished OR is_out_of_season OR is_closed) AS is_ranked
    FROM served_forecasts
    JOIN newest USING (set_id, fishery)
    JOIN (SELECT fishery, period FROM fisheries) USING (fishery)
    LEFT JOIN (SELECT fishery, count(DISTINCT period_start) AS periods FROM recent_fishing GROUP BY ALL) USING (fishery)
    LEFT JOIN (
        SELECT fishery, lat, lon, count(*) AS visits,
               flatten(list(DISTINCT [(month + 10) % 12 + 1, month, month % 12 + 1])) AS months
        FROM recent_fishing GROUP BY ALL
    ) USING (fishery, lat, lon)
)
SELECT fishery, issued, lead, target_start, lat, lon, cpue, cpue_p10, cpue_p90, unit, p_central,
       is_central AND NOT is_out_of_season AS is_central,
       -- Whatever recommends goes by `rank`, so closed cells have none. Nor do rarely fished ones, where one lucky
       -- haul would often top the list, or those that nobody fishes at that time of year.
       CASE WHEN is_ranked THEN
           row_number() OVER (PARTITION BY fishery, lead, is_ranked ORDER BY cpue DESC, lat, lon)
       END::INTEGER AS rank,
       times_fished, times_fished / coalesce(periods, 1) AS fished_share, is_rarely_fished,
       normal, catch_part, ocean_part, is_closed, zone, zone_share, is_simulated, model, run_id, model_id,
       p_catch, is_out_of_season
FROM served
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
