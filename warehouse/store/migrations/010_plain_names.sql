-- Private names only: nothing that is published changes.
ALTER TABLE private.absorbed RENAME TO ingested;
ALTER TABLE private.synced_areas RENAME COLUMN stamp TO work_hash;
ALTER TABLE private.synced_ports RENAME COLUMN stamp TO work_hash;
ALTER TABLE private.last_snapshot RENAME COLUMN file_stamp TO signature;
