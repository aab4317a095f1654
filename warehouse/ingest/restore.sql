INSERT INTO ocean_series BY NAME SELECT * EXCLUDE (period_of_year) FROM regridded WHERE lat NOTNULL AND period_start NOTNULL;
INSERT INTO ocean_normals BY NAME SELECT * EXCLUDE (period_start) FROM regridded WHERE period_of_year NOTNULL;
INSERT INTO indices BY NAME SELECT fishery, source, variable, period_start, value FROM regridded WHERE lat ISNULL;
