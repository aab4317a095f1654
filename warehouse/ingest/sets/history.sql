-- Each month of each new sheet, beside the range that the source's other months allow it.
WITH parts AS (
    SELECT sheet, date_trunc('month', day)::DATE AS month, sheet IN (SELECT unnest($new::INTEGER[])) AS is_new,
           count(catch) AS sets, count(*) FILTER (catch > 0) AS positives, avg(effort) AS effort_per_set,
           sum(catch) / sum(effort / effort_divisor) FILTER (catch NOTNULL) AS rate,
           (sum(catch) - max(catch)) / sum(effort / effort_divisor) FILTER (catch NOTNULL) AS rate_of_the_rest
    FROM private.sets_of($source, $species)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT date_trunc('month', period_start)::DATE AS month, false AS is_new, count(*) AS sets,
           count(*) FILTER (catch > 0) AS positives, sum(catch) / sum(effort) AS rate
    FROM private.carried
    WHERE source = $source AND species = $species AND unit IN (SELECT unit FROM private.sheets WHERE source = $source)
    GROUP BY ALL
),
months AS (
    SELECT month, is_new, sum(sets) AS sets, sum(positives) AS positives,
           median(effort_per_set) AS effort, min(effort_per_set) AS least_effort, max(effort_per_set) AS most_effort,
           median(rate) AS rate, min(rate) AS least_rate, max(rate) AS most_rate,
           max(parts.sets) FILTER (parts.positives = 0) AS longest_blank
    FROM parts
    GROUP BY ALL
),
-- New months just before may share the fault, so they vouch for nothing. The first year has only the next to show
-- its seasons.
neighbours AS (
    SELECT judged.month AS judged, other.*, date_diff('month', judged.month, other.month) AS later,
           NOT other.is_new OR later < -3 AS is_history
    FROM (FROM months WHERE is_new) AS judged, months AS other
    WHERE is_history OR later BETWEEN 11 AND 13 AND judged.month < (SELECT min(month) + INTERVAL 1 YEAR FROM months)
    QUALIFY dense_rank() OVER (PARTITION BY judged.month ORDER BY abs(later)) <= $months_compared
),
usual AS (
    SELECT judged AS month, sum(positives) / (sum(sets) + 1) AS positive_share, max(longest_blank) AS longest_blank,
           least(median(effort) FILTER (is_history) / $jump, min(least_effort) FILTER (is_history) / $margin) AS least_effort,
           greatest(median(effort) FILTER (is_history) * $jump, max(most_effort) FILTER (is_history) * $margin) AS most_effort,
           least(median(rate) / $jump, min(least_rate) FILTER (positives > 0) / $margin) AS least_rate,
           greatest(median(rate) * $jump, max(most_rate) * $margin) AS most_rate
    FROM neighbours
    GROUP BY judged
    HAVING count(DISTINCT month) FILTER (is_history) >= $fewest_months
)
SELECT path || part AS file, month, $species AS species, effort_per_set, least_effort, most_effort,
       -- A few sets can be poor or empty by chance, and one can be very good.
       CASE WHEN positives > 0 AND sets * positive_share >= 5 THEN rate END AS rate, least_rate,
       CASE WHEN positives >= 3 AND most_rate > 0 THEN rate_of_the_rest END AS rate_of_the_rest, most_rate,
       (positives = 0 AND pow(1 - positive_share, sets) < 1e-4 AND sets > 4 * coalesce(longest_blank, 0))::INTEGER
           AS is_unusually_empty
FROM parts JOIN private.sheets USING (sheet) LEFT JOIN usual USING (month)
WHERE is_new AND NOT list_contains($accepted::VARCHAR[], strftime(month, '%Y-%m'))
ORDER BY month, file
