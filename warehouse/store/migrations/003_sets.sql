-- The warehouse becomes the record: what a source has delivered is kept here, and fisheries are derived from it.

-- Each version of a catch or index file that something is held from. Files that a query joins share a `file_id`.
-- `settings` is empty until the file has been read; `is_carried` marks those behind `private.carried`.
CREATE TABLE private.files (
    file_id INTEGER, source VARCHAR, path VARCHAR, sha256 VARCHAR, settings VARCHAR, is_carried BOOLEAN DEFAULT false
);
-- The tables in those catch files. `species` and `factors` name the places in the lists of `set_rows`.
-- The days and `vessels` spare comparing sheets that can share no set; `vessels` is NULL if any row names none.
CREATE TABLE private.sheets (
    sheet INTEGER, source VARCHAR, file_id INTEGER, path VARCHAR, part VARCHAR, unit VARCHAR, effort_divisor DOUBLE,
    species VARCHAR[], factors VARCHAR[], labelled_by VARCHAR, ends_open BOOLEAN, first_day DATE, last_day DATE,
    vessels VARCHAR[]
);
-- Every sound row. One that a later file repeats or corrects is only marked, so that forgetting that file undoes it.
-- `arrival` is the `file_id` that first brought the row; `label` hashes the other columns that tell sets apart.
CREATE TABLE private.set_rows (
    sheet INTEGER, line UINTEGER, day DATE, is_monthly BOOLEAN, lat DOUBLE, lon DOUBLE, side DOUBLE, effort DOUBLE,
    catches DOUBLE[], vessel VARCHAR, set_code VARCHAR, label UBIGINT, factors VARCHAR[], arrival INTEGER,
    is_replaced BOOLEAN
);

-- The quarantine now belongs to the source. A wild set stays in `set_rows`, and has its `sheet` here.
CREATE OR REPLACE TABLE private.quarantine AS
SELECT DISTINCT source, file, line, reason, content, path, NULL::INTEGER AS sheet
FROM private.quarantine LEFT JOIN (SELECT DISTINCT source AS held, path FROM private.absorbed)
    ON held = source AND (file = path OR starts_with(file, path || ' ('));

-- The sets that count. `lat` and `lon` are a point (`side` 0) or a square's centre; effort is as in `unit`.
CREATE VIEW private.sets AS
SELECT source, day, is_monthly, lat, lon, side, effort / effort_divisor AS effort, map(species, catches) AS catch, unit,
       vessel, set_code, map(sheets.factors, coalesce(set_rows.factors, [])) AS factors, path || part AS file, line
FROM private.set_rows JOIN private.sheets USING (sheet) ANTI JOIN private.quarantine USING (sheet, line)
WHERE NOT is_replaced;

-- The same for one source and species, much faster, with effort as written. `catch` is NULL where it is unknown.
CREATE MACRO private.sets_of(wanted_source, wanted_species) AS TABLE
SELECT set_rows.* EXCLUDE (catches, arrival, is_replaced), effort_divisor, catches[place] AS catch
FROM private.set_rows
JOIN (SELECT sheet, effort_divisor, list_position(species, wanted_species) AS place
      FROM private.sheets WHERE source = wanted_source) USING (sheet)
ANTI JOIN private.quarantine USING (sheet, line)
WHERE NOT is_replaced;

INSERT INTO private.files
SELECT row_number() OVER (ORDER BY source, path, sha256), source, path, sha256, '', source LIKE 'catch.%'
FROM (SELECT DISTINCT source, path, sha256 FROM private.absorbed WHERE source NOT LIKE 'ocean.%');

-- Earlier versions kept only sums by cell and period. They stand in for the sets until all their files are read again.
CREATE TABLE private.carried AS
SELECT fishery, source, species, held.unit, period, period_start, lat, lon, cell_degrees AS side, effort, catch
FROM (
    SELECT observations.*, catch_source AS source, unit FROM observations JOIN fisheries USING (fishery)
    UNION ALL BY NAME
    FROM support_observations
) AS held
JOIN fisheries USING (fishery);

CREATE TABLE private.index_months AS
SELECT source, month, max(value)::DOUBLE AS value,
       (SELECT max(path) FROM private.files WHERE files.source = held.source) AS path
FROM (
    SELECT source, value,
           CASE period WHEN 'month' THEN period_start
                ELSE date_trunc('month', period_start + 8) - INTERVAL 1 MONTH END::DATE AS month
    FROM indices JOIN fisheries USING (fishery)
    WHERE source LIKE 'index.%'
) AS held
GROUP BY source, month;

-- Ocean rows that a fishery no longer uses, because its grid or its sources changed. An archive has a made-up name in
-- the column `fishery`, here and in `private.fields` and `private.absorbed`. Basin means have no `lat`.
CREATE TABLE private.archives AS SELECT fishery, south, north, west, east, cell_degrees, period FROM fisheries LIMIT 0;
CREATE TABLE private.archived_ocean AS FROM (FROM ocean_series UNION ALL BY NAME FROM ocean_normals) LIMIT 0;

ALTER TABLE inputs ADD COLUMN is_missing BOOLEAN DEFAULT false;
ALTER TABLE run_inputs ADD COLUMN changed_by VARCHAR;
ALTER TABLE private.validated ADD COLUMN changed_by VARCHAR;
