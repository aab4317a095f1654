-- A wrong unit scales every set alike, while a lucky month rests on a few. So `effort` and `rate` are means of
-- logarithms, the rate over the sets that caught something.
SELECT sheet, month, $species AS species, sum(sets)::BIGINT AS sets, sum(positives)::BIGINT AS positives,
       sum(efforts) / sum(every) AS effort, sum(rates) / sum(positives) AS rate
FROM (
    SELECT sheet, day, date_trunc('month', day)::DATE AS month, count(*) AS every, count(catch) AS sets,
           count(nullif(catch, 0)) AS positives, sum(ln(effort)) AS efforts,
           sum(ln(nullif(catch, 0) / effort * effort_divisor)) AS rates
    FROM private.sets_of($source, $species)
    GROUP BY sheet, day
)
GROUP BY sheet, month
