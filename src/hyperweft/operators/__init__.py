"""Laplacians, random walks and cuts, written once over a back end."""
