"""Catch files, summed to the cells and periods of each fishery."""
