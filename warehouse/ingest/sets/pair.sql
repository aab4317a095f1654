-- Equal rows in one file are separate sets, so the nth of them pairs with the nth in the other file.
-- What only one side states, such as the vessel, tells nothing apart.
INSERT INTO pairs
WITH both_sides AS (
    SELECT *, true AS is_older FROM older ANTI JOIN pairs ON (older_sheet, older_line) = (older.sheet, older.line)
    UNION ALL
    SELECT *, false FROM newer ANTI JOIN pairs USING (sheet, line)
),
numbered AS (
    SELECT *, row_number() OVER (
        PARTITION BY hash(is_older, {key}, vessel, set_code, CASE WHEN set_code IS NULL THEN label END)
        ORDER BY is_replaced, sheet, line
    ) AS nth
    FROM both_sides
    WHERE {known}
)
SELECT $kind, older.sheet, older.line, newer.sheet, newer.line,
       coalesce(older.set_code = newer.set_code, older.vessel = newer.vessel AND NOT newer.is_monthly, false)
FROM (FROM numbered WHERE is_older) AS older JOIN (FROM numbered WHERE NOT is_older) AS newer USING ({key}, nth)
WHERE coalesce($any_vessel OR older.vessel = newer.vessel, true)
  AND coalesce(older.set_code = newer.set_code, older.label = newer.label OR older.labelled_by <> newer.labelled_by, true)
  AND ({condition})
