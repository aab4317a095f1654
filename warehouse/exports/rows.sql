-- One issue as it may leave home. Only the newest has the columns of `latest_forecasts`.
-- A withheld cell has no rank, since its neighbours in the order would give its figure away.
SELECT fishery, issued, lead, target_start, lat, lon, shown.cpue, shown.cpue_p10, shown.cpue_p90, served.unit,
       shown.p_central, shown.is_central, shown.normal, shown.catch_part, shown.ocean_part,
       served.is_closed, served.zone, served.zone_share, served.is_simulated, served.model, served.run_id,
       served.model_id, shown.p_catch,
       CASE WHEN rank NOTNULL THEN row_number() OVER (PARTITION BY lead ORDER BY rank NULLS LAST) END::INTEGER AS rank,
       times_fished, fished_share, is_rarely_fished, is_out_of_season, shown.set_id IS NULL AS is_withheld
FROM (FROM served_forecasts WHERE set_id = $1) served
LEFT JOIN (
    FROM (FROM forecasts WHERE set_id = $1) ANTI JOIN withheld_cells USING (set_id, lead, lat, lon)
    LEFT JOIN (
        SELECT fishery, issued, lead, lat, lon, rank, times_fished, fished_share, is_rarely_fished, is_out_of_season
        FROM latest_forecasts
    ) USING (fishery, issued, lead, lat, lon)
) shown USING (fishery, issued, lead, target_start, lat, lon)
ORDER BY lead, lat, lon
