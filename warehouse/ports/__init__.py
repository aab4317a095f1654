"""Ports, and their distances by sea to each cell."""
