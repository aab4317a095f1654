INSERT INTO private.quarantine BY NAME
SELECT source, path || part AS file, line, $reason AS reason, path, sheet,
       concat('day=', day, '; lat=', lat, '; lon=', lon, '; effort=', effort, '; catch=', map(species, catches)) AS content
FROM private.set_rows SEMI JOIN wild USING (sheet, line) JOIN private.sheets USING (sheet)
ANTI JOIN private.quarantine USING (sheet, line)
WHERE NOT list_contains($accepted::VARCHAR[], strftime(day, '%Y-%m'))
