-- Distances by sea from each port, and the forecasts that may not leave home.
CREATE TABLE ports (port VARCHAR, lat DOUBLE, lon DOUBLE);
CREATE TABLE sea_distances (port VARCHAR, fishery VARCHAR, lat DOUBLE, lon DOUBLE, distance_nm DOUBLE);
CREATE TABLE private.synced_ports (port VARCHAR, stamp VARCHAR);

CREATE TABLE withheld_cells (set_id BIGINT, fishery VARCHAR, lead INTEGER, lat DOUBLE, lon DOUBLE);
ALTER TABLE forecast_sets ADD COLUMN is_screened BOOLEAN DEFAULT false;
