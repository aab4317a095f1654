-- Both hold each fishery's newest served issue alone.
CREATE TABLE ocean_parts (
    fishery VARCHAR, issued DATE, lead INTEGER, lat DOUBLE, lon DOUBLE, variable VARCHAR, ocean_part FLOAT
);
CREATE TABLE response_curves (
    fishery VARCHAR, model VARCHAR, issued DATE, target_start DATE, variable VARCHAR, value FLOAT, cpue FLOAT
);
