"""Starting configurations over the public services."""
