-- Tables of `main` and `features` are published; dictionary.toml says what they hold. `private` never is.
CREATE SCHEMA features;
CREATE SCHEMA private;
CREATE SEQUENCE private.set_ids;

CREATE TABLE fisheries (
    fishery VARCHAR, species VARCHAR, unit VARCHAR, south DOUBLE, north DOUBLE, west DOUBLE, east DOUBLE,
    cell_degrees DOUBLE, period VARCHAR, label VARCHAR, catch_source VARCHAR, is_simulated BOOLEAN
);
CREATE TABLE cells (fishery VARCHAR, lat DOUBLE, lon DOUBLE, is_sea BOOLEAN);
CREATE TABLE areas (
    fishery VARCHAR, area VARCHAR, zone VARCHAR, kind VARCHAR, closed_months INTEGER[], outline VARCHAR
);
CREATE TABLE area_cells (fishery VARCHAR, area VARCHAR, zone VARCHAR, lat DOUBLE, lon DOUBLE, share DOUBLE);

CREATE TABLE observations (
    fishery VARCHAR, period_start DATE, lat DOUBLE, lon DOUBLE, effort DOUBLE, catch DOUBLE, cpue DOUBLE,
    is_central BOOLEAN
);
CREATE TABLE support_observations (
    fishery VARCHAR, source VARCHAR, period_start DATE, lat DOUBLE, lon DOUBLE, effort DOUBLE, catch DOUBLE,
    cpue DOUBLE, unit VARCHAR
);
CREATE TABLE ocean_series (
    fishery VARCHAR, source VARCHAR, variable VARCHAR, period_start DATE, lat DOUBLE, lon DOUBLE, value FLOAT,
    coverage FLOAT
);
CREATE TABLE ocean_normals (
    fishery VARCHAR, source VARCHAR, variable VARCHAR, period_of_year INTEGER, lat DOUBLE, lon DOUBLE, value FLOAT,
    coverage FLOAT
);
CREATE TABLE indices (fishery VARCHAR, source VARCHAR, variable VARCHAR, period_start DATE, value FLOAT);

CREATE TABLE forecasts (
    fishery VARCHAR, model VARCHAR, issued DATE, lead INTEGER, target_start DATE, lat DOUBLE, lon DOUBLE,
    cpue DOUBLE, cpue_p10 DOUBLE, cpue_p90 DOUBLE, p_central DOUBLE, is_central BOOLEAN,
    normal DOUBLE, catch_part DOUBLE, ocean_part DOUBLE, run_id VARCHAR, model_id VARCHAR, set_id BIGINT
);
CREATE TABLE forecast_history AS FROM forecasts;
CREATE TABLE backtests AS SELECT *, 0 AS catch_delay FROM forecasts;
CREATE TABLE forecast_sets (
    set_id BIGINT, fishery VARCHAR, model VARCHAR, issued DATE, kind VARCHAR, catch_delay INTEGER, run_id VARCHAR,
    model_id VARCHAR, is_current BOOLEAN, work_hash VARCHAR
);

CREATE TABLE skill (
    fishery VARCHAR, model VARCHAR, lead INTEGER, catch_delay INTEGER, kind VARCHAR,
    first_target DATE, last_target DATE, periods INTEGER, samples INTEGER,
    rmse DOUBLE, mae DOUBLE, hit_rate DOUBLE, brier DOUBLE, coverage DOUBLE, top_cpue_ratio DOUBLE,
    skill DOUBLE, skill_low DOUBLE, skill_high DOUBLE
);
CREATE TABLE reliability (
    fishery VARCHAR, model VARCHAR, lead INTEGER, catch_delay INTEGER, kind VARCHAR,
    tenth INTEGER, samples INTEGER, p_central DOUBLE, central_share DOUBLE
);
CREATE TABLE reproductions (
    study VARCHAR, fishery VARCHAR, model VARCHAR, metric VARCHAR, value DOUBLE, spread DOUBLE, seeds INTEGER,
    published_value DOUBLE, recipe VARCHAR, run_id VARCHAR
);

CREATE TABLE runs (
    run_id VARCHAR, command VARCHAR, status VARCHAR, started_at TIMESTAMP, finished_at TIMESTAMP, message VARCHAR,
    version VARCHAR, is_simulated BOOLEAN
);
CREATE TABLE inputs (
    source VARCHAR, path VARCHAR, sha256 VARCHAR, bytes BIGINT, file_stamp VARCHAR, run_id VARCHAR
);
CREATE TABLE run_inputs (run_id VARCHAR, fishery VARCHAR, source VARCHAR, path VARCHAR, sha256 VARCHAR);
CREATE TABLE input_ages (
    run_id VARCHAR, fishery VARCHAR, issued DATE, source VARCHAR, newest_period DATE, age_months INTEGER,
    delay_months INTEGER, max_age_months INTEGER, is_late BOOLEAN, is_own_catch BOOLEAN
);
CREATE TABLE checks (
    run_id VARCHAR, fishery VARCHAR, subject VARCHAR, expectation VARCHAR, severity VARCHAR, success BOOLEAN,
    failed_rows BIGINT, message VARCHAR
);
CREATE TABLE models (
    model_id VARCHAR, fishery VARCHAR, model VARCHAR, issued DATE, purpose VARCHAR, status VARCHAR,
    message VARCHAR, data_fingerprint VARCHAR, samples INTEGER, seed INTEGER, device VARCHAR, seconds DOUBLE,
    scores JSON, settings JSON, run_id VARCHAR
);
CREATE TABLE ensemble_weights (
    model_id VARCHAR, fishery VARCHAR, member VARCHAR, cpue_weight DOUBLE, p_central_weight DOUBLE, left_out VARCHAR
);

CREATE TABLE features.factor_screen (
    fishery VARCHAR, variable VARCHAR, correlation DOUBLE, samples INTEGER, is_kept BOOLEAN
);

-- Which version of which file a fishery's tables hold, and under which settings it was read.
CREATE TABLE private.absorbed (
    fishery VARCHAR, source VARCHAR, layer VARCHAR, settings VARCHAR, path VARCHAR, sha256 VARCHAR,
    first_day DATE, last_day DATE, pixel_degrees DOUBLE
);
-- `pixels` is float32, row by row from the south-west. A climatology's periods count from 0.
CREATE TABLE private.fields (
    fishery VARCHAR, source VARCHAR, layer VARCHAR, variable VARCHAR, period INTEGER, pixels BLOB
);
-- The run whose checks passed what a fishery now holds of a source.
CREATE TABLE private.validated (fishery VARCHAR, source VARCHAR, run_id VARCHAR);
CREATE TABLE private.decompositions (window_hash VARCHAR, modes FLOAT[]);
CREATE TABLE private.model_states (model_id VARCHAR, state BLOB, last_used_at TIMESTAMP);
CREATE TABLE private.quarantine (
    fishery VARCHAR, source VARCHAR, file VARCHAR, line BIGINT, reason VARCHAR, content VARCHAR
);
CREATE TABLE private.failed_values (
    run_id VARCHAR, fishery VARCHAR, subject VARCHAR, expectation VARCHAR, content VARCHAR
);
CREATE TABLE private.synced_areas (fishery VARCHAR, stamp VARCHAR);
CREATE TABLE private.last_snapshot (file_stamp VARCHAR);
