"""The user's own zones and closures."""
