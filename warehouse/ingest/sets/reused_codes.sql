-- A code on another day is a corrected date only where codes are used once: no code of these files comes twice for a
-- vessel, and few come again. Otherwise each trip or export numbers its sets afresh.
DELETE FROM pairs
WHERE kind = 'redated' AND (
    EXISTS (SELECT 1 FROM older WHERE set_code NOTNULL GROUP BY vessel, set_code HAVING count(DISTINCT day) > 1)
    OR EXISTS (SELECT 1 FROM newer WHERE set_code NOTNULL GROUP BY vessel, set_code HAVING count(DISTINCT day) > 1)
    OR 2 * (SELECT count(*) FROM pairs WHERE kind = 'redated') > (
        SELECT count(*) FROM private.set_rows JOIN private.sheets USING (sheet)
        WHERE source = $source AND set_code NOTNULL AND sheet < (SELECT min(sheet) FROM newer)
          AND (vessel ISNULL OR vessel IN (SELECT vessel FROM private.set_rows SEMI JOIN newer USING (sheet)))
    )
)
