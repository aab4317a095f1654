"""Brings what changed in the sources into the warehouse, inside the caller's transaction."""
