-- To read one fit from a compressed column, DuckDB unpacks every fit before it.
CREATE TABLE private.uncompressed (model_id VARCHAR, state BLOB USING COMPRESSION uncompressed, last_used_at TIMESTAMP);
INSERT INTO private.uncompressed FROM private.model_states;
DROP TABLE private.model_states;
ALTER TABLE private.uncompressed RENAME TO model_states;
