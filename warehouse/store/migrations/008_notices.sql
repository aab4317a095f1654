-- A failure belongs to a fishery, and stands until that fishery's forecast is made.
CREATE TABLE notices (fishery VARCHAR, run_id VARCHAR, cause VARCHAR, message VARCHAR);
