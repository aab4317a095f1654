-- Rows as they are compared: spelling and rounding do not make a new set.
CREATE OR REPLACE TEMP TABLE {table} AS
SELECT * EXCLUDE (source, file_id, path)
FROM (
    SELECT sheet, line, day, is_monthly, round(lat, 4) + 0 AS lat, round((lon + 360) % 360, 4) AS lon,
           CASE WHEN $by_vessel THEN regexp_replace(vessel, '[^\pL\pN]', '', 'g') END AS vessel,
           set_code, regexp_full_match(set_code, '\D*\d\d?\d?') AS is_serial, label,
           hash(labelled_by) AS labelled_by,
           hash(round(effort, 6), list_transform(catches, lambda catch: round(catch, 6))) AS figures,
           coalesce(list_max(catches) > 0, false) AS has_catch, source, file_id, path, arrival, is_replaced
    FROM private.set_rows JOIN private.sheets USING (sheet)
)
WHERE {which}
