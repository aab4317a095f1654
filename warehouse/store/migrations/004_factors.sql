-- Catch rates are standardised for vessels and gear, support may be coarser than the cells, and periods may be partial.
ALTER TABLE observations ADD COLUMN standardised_cpue DOUBLE;
ALTER TABLE observations ADD COLUMN is_complete BOOLEAN DEFAULT true;
UPDATE observations SET standardised_cpue = cpue;
ALTER TABLE support_observations ADD COLUMN cell_degrees DOUBLE;
ALTER TABLE forecast_sets ADD COLUMN fleet_as_of DATE;
ALTER TABLE forecast_sets ADD COLUMN sets_before DATE;

CREATE TABLE factor_effects (
    fishery VARCHAR, factor VARCHAR, level VARCHAR, effect DOUBLE, effect_low DOUBLE, effect_high DOUBLE,
    is_comparable BOOLEAN, power DOUBLE, sets BIGINT, last_fished DATE
);
CREATE TABLE abundance_index (
    fishery VARCHAR, year INTEGER, nominal_cpue DOUBLE, standardised_cpue DOUBLE, standardised_low DOUBLE,
    standardised_high DOUBLE, sets BIGINT
);
CREATE TABLE fleet_power (fishery VARCHAR, fleet_as_of DATE, power DOUBLE);
CREATE TABLE later_observations (
    fishery VARCHAR, since DATE, period_start DATE, lat DOUBLE, lon DOUBLE, cpue DOUBLE, standardised_cpue DOUBLE,
    is_central BOOLEAN
);
