-- The donor's periods that the fishery lacks, as means over its cells, weighted by overlap and by valid pixels.
CREATE OR REPLACE TEMP TABLE regridded AS
WITH every AS NOT MATERIALIZED (
    SELECT *, coalesce(period_start, DATE '0001-01-01' + period_of_year) AS time FROM ({rows}) WHERE source = $source
),
given AS (
    FROM (FROM every WHERE fishery = $donor AND coalesce(period_start >= $since, true))
    ANTI JOIN (SELECT DISTINCT variable, time FROM every WHERE fishery = $fishery) USING (variable, time)
    WHERE list_contains($variables, variable)
),
-- A cell is filled only if its centre lies in the donor's box.
own AS (
    FROM cells
    WHERE fishery = $fishery AND lat BETWEEN $south AND $north AND (lon - $west + 720) % 360 <= $east - $west
),
by_lat AS (
    SELECT given.lat, own.lat AS own_lat, own.lat - given.lat AS apart,
           (least(apart + $side / 2, $donor_side / 2) - greatest(apart - $side / 2, -$donor_side / 2)) / $side AS height
    FROM (SELECT DISTINCT lat FROM given WHERE lat NOTNULL) AS given, (SELECT DISTINCT lat FROM own) AS own
    WHERE height > 1e-3
),
by_lon AS (
    SELECT given.lon, own.lon AS own_lon, (own.lon - given.lon + 540) % 360 - 180 AS apart,
           (least(apart + $side / 2, $donor_side / 2) - greatest(apart - $side / 2, -$donor_side / 2)) / $side AS width
    FROM (SELECT DISTINCT lon FROM given WHERE lon NOTNULL) AS given, (SELECT DISTINCT lon FROM own) AS own
    WHERE width > 1e-3
)
SELECT $fishery AS fishery, source, variable, period_start, period_of_year, own_lat AS lat, own_lon AS lon,
       weighted_avg(value::DOUBLE, height * width * greatest(coverage, 1e-6)) AS value,
       least(sum(height * width * coverage), 1) AS coverage
FROM given JOIN by_lat USING (lat) JOIN by_lon USING (lon)
GROUP BY source, variable, period_start, period_of_year, own_lat, own_lon
UNION ALL BY NAME
SELECT $fishery AS fishery, source, variable, period_start, value FROM given WHERE lat IS NULL
