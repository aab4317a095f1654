-- Which of the old rows that the new version lacks were taken out on purpose. Only those within its span can be.
INSERT INTO pairs BY NAME
WITH spanned AS (
    SELECT older.*, date_trunc('month', day) AS month, paired.older_line IS NULL AS is_lacking,
           line BETWEEN min(paired.older_line) OVER (PARTITION BY older.sheet)
                    AND max(paired.older_line) OVER (PARTITION BY older.sheet) AS is_amid_kept_rows
    FROM older LEFT JOIN (SELECT DISTINCT older_sheet, older_line FROM pairs) AS paired
        ON (older_sheet, older_line) = (older.sheet, older.line)
    WHERE day BETWEEN (SELECT min(day) FROM newer) AND (SELECT max(day) FROM newer)
),
-- An export that begins on the day when the last one ended goes on from it, and restates nothing.
restated AS (
    FROM newer
    WHERE day <= (SELECT max(day) FROM older)
      AND (SELECT min(day) <> (SELECT max(day) FROM older) OR min(day) = max(day) FROM newer)
),
added AS (
    SELECT date_trunc('month', day) AS month, vessel, count(*) AS rows_added
    FROM restated ANTI JOIN pairs USING (sheet, line)
    WHERE 2 * (SELECT count(*) FROM restated) >= (SELECT count(*) FROM spanned)
    GROUP BY ALL
)
SELECT 'withdrawn' AS kind, sheet AS older_sheet, line AS older_line
FROM spanned LEFT JOIN added ON added.month = spanned.month AND added.vessel IS NOT DISTINCT FROM spanned.vessel
QUALIFY is_lacking AND (
    -- Deleted: the file was not cut there, and it still has most of that month.
    ($is_in_file_order AND is_amid_kept_rows AND avg(is_lacking::INTEGER) OVER (PARTITION BY spanned.month) <= 0.5)
    -- Rewritten: the vessel has other rows that month in place of these.
    OR 2 * rows_added >= count(*) FILTER (is_lacking) OVER (PARTITION BY spanned.month, spanned.vessel)
)
UNION
-- A wild date lies outside any span.
SELECT 'withdrawn', sheet, line
FROM older SEMI JOIN private.quarantine USING (sheet, line)
WHERE (sheet, line) NOT IN (SELECT (older_sheet, older_line) FROM pairs)
  AND EXISTS (FROM pairs WHERE older_sheet = older.sheet)
