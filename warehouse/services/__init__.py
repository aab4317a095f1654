"""Downloads from the public data services."""
