"""Features of the vertices, as one more layer of edges."""

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.clustering.communities.network import Network
from hyperweft.core.pins import Pattern, Pins
from hyperweft.tables.neighbours import principal_axes

type Features = np.ndarray | sp.csr_array

RANGES, MOST_NUMBERS = 4, 32
# A vertex's features partly restate each other, so a typical one is this much of an observation.
WEIGHT = 0.7
# A rare word fits any small clusters, so weight grows with this power of a feature's frequency.
RARITY = 0.25


def feature_network(features: Features, rng: np.random.Generator) -> Network:
    """A column that is mostly 0, as a word's is, joins the vertices that have it.

    Any other is a measurement, and each of its quartiles is an edge. NaN joins nothing.
    """
    n = features.shape[0]
    is_word = (2 * (features > 0).sum(axis=0) <= n) & ((features < 0).sum(axis=0) == 0)
    words = sp.csr_array(features[:, is_word] > 0)
    # Edges are judged against degrees, so having no word must be an edge too.
    known = True if sp.issparse(features) else ~np.isnan(features[:, is_word]).any(axis=1)
    wordless = (np.diff(words.indptr) == 0) & known & is_word.any()
    numbers = sp.csr_array(features[:, ~is_word]).toarray()
    ranges = [_ranges(column) for column in _narrowed(numbers, rng).T]
    edges = sp.hstack([words, sp.csr_array(wordless[:, None]), *ranges], "csr", bool)
    pins = Pins(by_vertex=Pattern.of_matrix(edges.sorted_indices()))
    sizes = pins.edge_sizes * (pins.edge_sizes > 1.0)
    typical = max(np.square(sizes, dtype=float).sum() / max(sizes.sum(), 1), 1)
    weights = np.minimum(WEIGHT * (sizes / typical) ** RARITY, 1).astype(np.float32)
    return Network(pins, weights, np.zeros(pins.n_edges, np.int8))


def _narrowed(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Many measurements become their principal components."""
    if numbers.shape[1] <= MOST_NUMBERS:
        return numbers
    present = np.ma.masked_invalid(numbers)
    scores = ((present - present.mean(axis=0)) / present.std(axis=0)).filled(0)
    components = scores @ principal_axes(scores, MOST_NUMBERS, rng)
    return np.where(np.isnan(numbers).all(axis=1)[:, None], np.nan, components)


def _ranges(values: np.ndarray) -> sp.csr_array:
    """Equal values stay together, in the range of their middle rank."""
    present, codes = ~np.isnan(values), np.full(len(values), -1)
    _, groups, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / max(present.sum(), 1)
    codes[present] = (RANGES * middles).astype(int)[groups]
    return class_matrix(codes, RANGES)
