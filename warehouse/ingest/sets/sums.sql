-- Follows celled.sql. Whole billionths add up the same in any order, however the sets are split into files.
SELECT period, cell, catch IS NOT NULL AS is_known, count(*) AS sets,
       sum((effort * 1e9)::BIGINT)::DOUBLE / 1e9 / min(effort_divisor) AS effort,
       sum((catch * 1e9)::BIGINT)::DOUBLE / 1e9 AS catch,
       min(day) AS first_day, bool_or(is_monthly) AS is_monthly, min((sheet::BIGINT << 32) + line) AS origin
FROM celled
GROUP BY ALL
