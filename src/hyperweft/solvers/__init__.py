"""Eigenvalues, linear systems and k-means, over an abstract operator and plain arrays."""
