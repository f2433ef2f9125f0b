"""Spectra of the Laplacians, and coordinates from them."""
