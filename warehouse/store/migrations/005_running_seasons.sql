-- A running mean reaches past the month that it is dated by. Index files are read again to learn how far.
ALTER TABLE private.index_months ADD COLUMN months_ahead INTEGER;
UPDATE private.files SET settings = '' WHERE source LIKE 'index.%';
