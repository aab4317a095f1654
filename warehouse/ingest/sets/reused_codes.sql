DELETE FROM pairs
WHERE kind = 'redated'
  AND 2 * (SELECT count(*) FROM pairs WHERE kind = 'redated') > (
      SELECT count(*) FROM private.set_rows JOIN private.sheets USING (sheet)
      WHERE source = $source AND set_code IS NOT NULL AND sheet < (SELECT min(sheet) FROM newer)
        AND (vessel IS NULL OR vessel IN (SELECT vessel FROM private.set_rows SEMI JOIN newer USING (sheet)))
  )
