SELECT line, (effort, catches) IS DISTINCT FROM lead((effort, catches)) OVER stratum AS differs,
       path || part || ', lines ' || line || ' and ' || lead(line) OVER stratum AS places
FROM private.set_rows JOIN private.sheets USING (sheet)
WHERE sheet = $sheet
WINDOW stratum AS (PARTITION BY day, lat, lon, label ORDER BY line)
QUALIFY places IS NOT NULL
ORDER BY line
