"""Groups of a table of numbers that empty space sets apart.

The columns of such groups may be independent, as for four blobs at the corners of a square, so the
likelihood cannot vouch for them. The neighbour edges alone can: they all but fall into pieces.
"""

import numpy as np

from hyperweft.basics.progress import on_progress
from hyperweft.clustering.auto.search import TOLERANCE, rounded_rows
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.embedding.components import SMALL_SHARE
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs

MOST_ISLANDS = 14
MOST_ROWS = 100_000
# On a connected shape of even density, one eigenvalue is at most about four times the one before.
LEAP = 10


def neighbour_spectrum(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator
) -> Eigenpairs | None:
    """That of the neighbour edges alone, for a table of nothing but numbers."""
    table = hypergraph.table
    if table is None or not 4 * MOST_ISLANDS < hypergraph.n_vertices <= MOST_ROWS:
        return None
    near = table.encoder.edges_of_kind("neighbours")
    all_numbers = (near | table.encoder.edges_of_kind("number", "date")).all()
    if not all_numbers or len(table.encoder.number_columns) < 2 or not 1 < (k or 2) <= MOST_ISLANDS:
        return None
    laplacian = Laplacian.of(hypergraph.with_weights(hypergraph.weights * near))
    if not laplacian.active.all():
        return None
    with on_progress(None):
        return eigenpairs(laplacian, (k or MOST_ISLANDS) + 1, TOLERANCE, rng)


def islands(pairs: Eigenpairs, k: int | None, rng: np.random.Generator) -> np.ndarray | None:
    """Each row's island, if there are k of them or, without k, several."""
    leaps = 2 + np.flatnonzero(pairs.values[2:] > LEAP * pairs.values[1:-1])
    if not len(leaps) or k not in (None, leaps[-1]):
        return None
    count, rows = int(leaps[-1]), len(pairs.vectors)
    with on_progress(None):
        labels = rounded_rows(pairs.vectors[:, :count], np.ones(rows, bool), count, rng)
    smallest = np.bincount(labels, minlength=count).min()
    return labels if smallest >= SMALL_SHARE * rows / count else None
