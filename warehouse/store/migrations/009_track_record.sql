-- Holdout forecasts are kept, and every score comes from one view of forecasts beside their outcomes.
CREATE TABLE holdouts (
    fishery VARCHAR, model VARCHAR, issued DATE, lead INTEGER, target_start DATE, lat DOUBLE, lon DOUBLE,
    cpue DOUBLE, cpue_p10 DOUBLE, cpue_p90 DOUBLE, p_central DOUBLE, p_catch DOUBLE, catch_delay INTEGER,
    fleet_as_of DATE, work_hash VARCHAR, run_id VARCHAR, set_id BIGINT
);
CREATE TABLE scored_periods (fishery VARCHAR, scored_before DATE, work_hash VARCHAR);
CREATE TABLE recent_outcomes (
    fishery VARCHAR, kind VARCHAR, catch_delay INTEGER, lead INTEGER, target_start DATE, samples INTEGER,
    top_forecast DOUBLE, top_caught DOUBLE, all_forecast DOUBLE, all_caught DOUBLE, coverage DOUBLE, unit VARCHAR,
    is_simulated BOOLEAN
);
ALTER TABLE later_observations ADD COLUMN effort DOUBLE;
ALTER TABLE skill ADD COLUMN gain_over_fleet DOUBLE;
ALTER TABLE skill ADD COLUMN gain_over_fleet_low DOUBLE;
ALTER TABLE skill ADD COLUMN gain_over_fleet_high DOUBLE;
ALTER TABLE skill ADD COLUMN gain_over_climatology DOUBLE;
ALTER TABLE skill ADD COLUMN gain_over_climatology_low DOUBLE;
ALTER TABLE skill ADD COLUMN gain_over_climatology_high DOUBLE;

-- A hash of the settings that say which catch a fishery's figures stand for.
CREATE TABLE private.catch_meanings (fishery VARCHAR, settings VARCHAR);
