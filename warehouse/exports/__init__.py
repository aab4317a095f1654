"""Forecasts as files for other programs."""
