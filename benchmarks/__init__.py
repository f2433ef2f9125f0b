"""Hyperweft beside its peers. Each module but `harness` is a suite, with a `run()`."""
