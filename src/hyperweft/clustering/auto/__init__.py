"""The default clustering. `method` puts the parts together."""
