-- Each month of each new sheet, beside the range that the source's other months allow it.
WITH parts AS (
    SELECT *, 0 AS leeway FROM summaries WHERE species = $species
    UNION ALL BY NAME
    -- A sum by cell hides its empty sets, so it overstates how many catch something and understates their rate.
    SELECT date_trunc('month', period_start)::DATE AS month, false AS is_new, count(*) AS sets, ln(10) AS leeway,
           count(nullif(catch, 0)) AS positives, avg(ln(nullif(catch, 0) / effort)) AS rate
    FROM private.carried
    WHERE source = $source AND species = $species AND unit IN (SELECT unit FROM private.sheets WHERE source = $source)
    GROUP BY month
),
-- A part that is both tiny and below the usual size says little, whether judged or compared with.
telling AS (
    SELECT * REPLACE (CASE WHEN sets >= least(5, median(sets) OVER ()) THEN effort END AS effort,
                      CASE WHEN positives >= least(5, greatest(median(positives) OVER (), median(sets) OVER () / 4))
                           THEN rate END AS rate),
           (positives + sum(positives) OVER () / (sum(sets) OVER () + 1)) / (sets + 1) / exp(leeway) AS share
    FROM parts
),
months AS (
    SELECT month, is_new, min(share) AS share,
           median(effort) AS effort, min(effort) AS least_effort, max(effort) AS most_effort,
           median(rate) AS rate, min(rate) AS least_rate, max(rate + leeway) AS most_rate
    FROM telling
    GROUP BY month, is_new
),
-- New figures may share the fault, so they vouch for nothing where older ones were held, nor just before the month.
-- The first year has only the next to show its seasons.
neighbours AS (
    SELECT judged.month AS judged, other.*, date_diff('month', judged.month, other.month) AS later,
           NOT other.is_new OR later < -3 AS is_history
    FROM (FROM months WHERE is_new) AS judged,
         (FROM months WHERE NOT is_new OR month NOT IN (SELECT month FROM months WHERE NOT is_new)) AS other
    WHERE is_history OR later BETWEEN 11 AND 13 AND judged.month < (SELECT min(month) + INTERVAL 1 YEAR FROM months)
    QUALIFY dense_rank() OVER (PARTITION BY judged.month ORDER BY abs(later)) <= $months_compared
),
-- The more that months differ as a rule, the further one may lie past them all.
usual AS (
    SELECT judged AS month, min(share) AS least_share,
           ln($margin) + $deviations * stddev(effort) FILTER (is_history) AS effort_margin,
           least(median(effort) FILTER (is_history) - ln($jump), min(least_effort) FILTER (is_history) - effort_margin)
               AS least_effort,
           greatest(median(effort) FILTER (is_history) + ln($jump), max(most_effort) FILTER (is_history) + effort_margin)
               AS most_effort,
           ln($margin) + $deviations * stddev(rate) AS rate_margin,
           least(median(rate) - ln($jump), min(least_rate) - rate_margin) AS least_rate,
           greatest(median(rate) + ln($jump), max(most_rate) + rate_margin) AS most_rate,
           count(DISTINCT month) FILTER (is_history AND rate NOTNULL) AS months_with_rates
    FROM neighbours
    GROUP BY judged
    HAVING count(DISTINCT month) FILTER (is_history AND (effort NOTNULL OR rate NOTNULL)) >= $fewest_months
)
SELECT path || part AS file, month, $species AS species,
       exp(effort) AS effort_per_set, exp(least_effort) AS least_effort, exp(most_effort) AS most_effort,
       CASE WHEN months_with_rates >= $fewest_months THEN exp(rate) END AS rate,
       exp(least_rate) AS least_rate, exp(most_rate) AS most_rate,
       coalesce(positives = 0 AND sets >= 3 AND pow(1 - least_share, sets) < 1e-4, false)::INTEGER AS is_unusually_empty
FROM telling JOIN (SELECT sheet, path, part FROM private.sheets) USING (sheet) LEFT JOIN usual USING (month)
WHERE is_new AND NOT list_contains($accepted::VARCHAR[], strftime(month, '%Y-%m'))
ORDER BY month, file
