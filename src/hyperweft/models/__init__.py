"""Named statistical models, one to a file, fitted to an encoded table."""
