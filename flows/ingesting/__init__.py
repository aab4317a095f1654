"""The tasks that take a fishery's sources into the warehouse."""
