"""The project file, one module per section."""
