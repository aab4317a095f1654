-- Each set's period and cell. Sets outside the box have no cell, and a square that no one cell holds has cell -1.
WITH placed AS (
    SELECT *, greatest(least(side, 30) / 2 - 1000 * $tolerance, 0) AS reach,
           (lat - $south + $tolerance) / $degrees AS y,
           lon - $west + $tolerance - 360 * floor((lon - $west + $tolerance) / 360) AS eastward, eastward / $degrees AS x
    FROM private.sets_of($source, $species)
    WHERE day >= $since AND day < $before
),
celled AS (
    SELECT *, CASE
        WHEN side = 0 THEN CASE WHEN y >= 0 AND y < $rows AND x < $columns THEN floor(y) * $columns + floor(x) END
        WHEN y + reach / $degrees <= 0 OR y - reach / $degrees >= $rows
            OR x - reach / $degrees >= $columns AND eastward + reach <= 360 THEN NULL
        WHEN isfinite(side) AND floor(y - reach / $degrees) = floor(y + reach / $degrees)
            AND floor(x - reach / $degrees) = floor(x + reach / $degrees) THEN floor(y) * $columns + floor(x)
        ELSE -1
    END::INTEGER AS cell,
    CASE WHEN $is_by_month THEN year(day) * 12 + month(day) - 1
         ELSE year(day) * 46 + (dayofyear(day) - 1) // 8 END::INTEGER AS period
    FROM placed
)
