"""One module per format. A sheet with over half of its `headers` holds data, unless its `layout` is None."""
