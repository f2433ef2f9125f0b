"""Hyperweft beside its peers. Each module with a `run()` is a suite."""
