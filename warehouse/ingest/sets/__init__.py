"""Catch files into the table of sets, and the sets into each fishery's observations."""
