"""The tasks that turn a fishery's data into checked forecasts."""
