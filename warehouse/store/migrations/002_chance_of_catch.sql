ALTER TABLE forecasts ADD COLUMN p_catch DOUBLE;
ALTER TABLE forecast_history ADD COLUMN p_catch DOUBLE;
ALTER TABLE backtests ADD COLUMN p_catch DOUBLE;
ALTER TABLE skill ADD COLUMN bias DOUBLE;
ALTER TABLE skill ADD COLUMN zero_share DOUBLE;
ALTER TABLE skill ADD COLUMN catch_brier DOUBLE;
ALTER TABLE skill ADD COLUMN catch_skill DOUBLE;
ALTER TABLE ensemble_weights ADD COLUMN p_catch_weight DOUBLE;
CREATE TABLE ensemble_weights_by_age (
    model_id VARCHAR, fishery VARCHAR, member VARCHAR, catch_age_months DOUBLE,
    cpue_weight DOUBLE, p_central_weight DOUBLE, p_catch_weight DOUBLE
);
