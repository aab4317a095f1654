"""One module per layout of catch file."""
