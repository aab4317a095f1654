-- Follows celled.sql. Sums by period, cell and level of each factor.
SELECT period, cell, {levels}, count(*) AS sets,
       sum((effort * 1e9)::BIGINT)::DOUBLE / 1e9 / min(effort_divisor) AS effort,
       sum((catch * 1e9)::BIGINT)::DOUBLE / 1e9 AS catch, bool_or(is_monthly) AS is_monthly
FROM celled JOIN (SELECT sheet, factors AS headers FROM private.sheets) USING (sheet)
WHERE cell >= 0 AND catch IS NOT NULL AND effort > 0
GROUP BY ALL
