"""Slow and obvious mathematics to test against, and inputs to test it on."""

from itertools import permutations

import numpy as np
from hypothesis import strategies as st

import hyperweft as hw

KINDS = ("zhou", "saito", "clique")


def adjacency(h, kind):
    """The weight of each step of the walk, pair by pair."""
    matrix = np.zeros((h.n_vertices, h.n_vertices))
    for column, weight in zip(h.incidence.T.toarray(), h.weights, strict=True):
        members = np.flatnonzero(column)
        if kind == "zhou" and len(members):
            matrix[np.ix_(members, members)] += weight / len(members)
        else:
            for u, v in permutations(members, 2):
                matrix[u, v] += weight / (len(members) - 1) if kind == "saito" else weight
    return matrix


def dense_laplacian(h, kind="zhou"):
    matrix = adjacency(h, kind)
    degrees = matrix.sum(axis=1)
    scales = np.where(degrees > 0, degrees, np.inf) ** -0.5
    return (np.diag(degrees) - matrix) * np.outer(scales, scales)


def dense_eigenvalues(h, kind="zhou"):
    active = adjacency(h, kind).sum(axis=1) > 0
    return np.linalg.eigvalsh(dense_laplacian(h, kind)[np.ix_(active, active)])


@st.composite
def hypergraphs(draw, most_vertices=9):
    """Small and awkward: isolated vertices, and empty, one-member, repeated or weightless edges."""
    n = draw(st.integers(2, most_vertices))
    edges = [[0, 1], *draw(st.lists(st.lists(st.integers(0, n - 1), max_size=5), max_size=10))]
    weights = [1.0, *(draw(st.sampled_from([0, 0.25, 1, 1, 7])) for _ in edges[1:])]
    return hw.Hypergraph.from_edges(edges, weights, range(n))


def random_hypergraph(n, m, seed=0, k=3):
    h = hw.generators.planted_partition(n, m, k, edge_sizes=(2, 6), random_state=seed).hypergraph
    return h.with_weights(np.random.default_rng(seed).uniform(0.5, 2, m))


def chain(length, start=0, width=2):
    return (start + np.arange(length - width + 1)[:, None] + np.arange(width)).tolist()
