"""The models that the default method blends, one a file."""
