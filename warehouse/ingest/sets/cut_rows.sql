-- A last row with no line end, that differs from the older file's though the row before it does not, while the older
-- file goes on.
WITH ends AS (
    SELECT sheet, max(line, 2) AS lines FROM newer JOIN private.sheets USING (sheet) WHERE ends_open GROUP BY sheet
)
SELECT DISTINCT path || part, sheet, lines[1]
FROM ends JOIN private.sheets USING (sheet) JOIN pairs AS previous USING (sheet)
WHERE previous.line = lines[2]
  AND (sheet, lines[1]) NOT IN (SELECT (sheet, line) FROM pairs)
  AND (SELECT count(*) FROM private.set_rows WHERE sheet = older_sheet AND line > older_line) > 1
