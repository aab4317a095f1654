-- The macros that know vessels. A `duckdb` export has none of this.

CREATE OR REPLACE MACRO vessel_edge(of_fishery, of_vessel) AS (
    SELECT coalesce(
        (SELECT power FROM factor_effects WHERE fishery = asked_fishery AND factor = 'vessel'
            AND level = regexp_replace(upper(asked_vessel), '[^\pL\pN]', '', 'g')),
        CASE WHEN asked_vessel IS NULL THEN 1 END,
        error(concat('the fishery ', asked_fishery, ' has no vessel ', asked_vessel, '; see factor_effects'))
    ) / coalesce(
        -- The forecast is for the average vessel of its own day.
        (SELECT last(power ORDER BY issued, set_id) FROM forecast_sets JOIN fleet_power USING (fishery, fleet_as_of)
         WHERE fishery = asked_fishery AND model = 'ensemble' AND kind <> 'backtest' AND is_current
            AND asked_vessel IS NOT NULL), 1
    )
    FROM (SELECT of_fishery AS asked_fishery, of_vessel::VARCHAR AS asked_vessel) asked
);
COMMENT ON MACRO vessel_edge IS 'A vessel''s catch rate over that of the vessel that the latest forecast is for; 1 for NULL.';
