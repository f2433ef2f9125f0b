"""Methods that spread a few known labels to all vertices, one a file."""
