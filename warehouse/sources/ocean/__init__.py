"""Gridded NetCDF files, reduced to cells and periods."""
