"""Products over pins, behind one interface: SciPy for small jobs, Numba for large ones."""
