"""A small invented ocean and the fleets that fish it, written in the formats of the real providers."""
