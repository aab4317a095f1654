"""Readers of catch, ocean and index files."""
