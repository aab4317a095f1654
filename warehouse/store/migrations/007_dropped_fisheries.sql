-- A fishery is served while a project file names it.
CREATE TABLE private.project_fisheries (project VARCHAR, fishery VARCHAR);
CREATE TABLE dropped_fisheries (fishery VARCHAR);
