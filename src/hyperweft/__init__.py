"""Hyperweft gives every vertex of a hypergraph a label, from whatever evidence there is."""

import lazy_loader

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each loads on first use, so a job pays only for its own.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
