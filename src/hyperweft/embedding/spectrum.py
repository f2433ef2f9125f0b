"""The smallest eigenpairs of a Laplacian.

Zero eigenvalues come from the components, exactly. Only the rest go to a solver: a dense one if
vertices or edges are few, else an iterative one.
"""

from dataclasses import replace

import numpy as np

from hyperweft.backends.choice import suits_direct_solve
from hyperweft.basics.checks import counted
from hyperweft.basics.chunks import by_chunks
from hyperweft.basics.errors import InputError
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers import blocks
from hyperweft.solvers.eigen import Eigenpairs, block_width, smallest_eigenpairs

TIE = 1e-5
SMALL_MATRIX = 200
# So many columns fill one cache line, and so cost a product no more misses than one does.
WIDEST = 16


def eigenpairs(
    laplacian: Laplacian, k: int, tolerance: float, rng: np.random.Generator
) -> Eigenpairs:
    """The k smallest, each vector signed so that its largest entry is positive."""
    check_room(laplacian.active, k, counted(k, "eigenvector"))
    n_components = laplacian.n_components
    null = laplacian.null_vectors(min(k, n_components))
    if k <= n_components:
        return Eigenpairs(np.zeros(k), null, 0.0 if k < n_components else np.inf, "components")
    found = _beyond_null(laplacian, k - n_components, null, tolerance, rng)
    vectors = blocks.join([null, found.vectors], found.vectors.dtype)
    blocks.transform(vectors, np.diag(_signs(vectors)))
    return replace(found, values=np.append(np.zeros(n_components), found.values), vectors=vectors)


def check_room(active: np.ndarray, k: int, wanted: str) -> None:
    available = np.count_nonzero(active)
    if k > available:
        raise InputError(
            f"cannot find {wanted}: that takes {counted(k, 'vertex', 'vertices')} in edges, "
            f"and the data has {available:,}"
        )


def tie_notes(pairs: Eigenpairs) -> tuple[str, ...]:
    """Say so if the last eigenvector is an arbitrary pick from a larger eigenspace."""
    last = pairs.values[-1]
    if pairs.next_value - last > TIE * last:
        return ()
    return (
        f"Eigenvalue {len(pairs.values)} ({last:.4g}) is repeated in the next, so other results "
        "fit the data just as well and the choice among them is arbitrary.",
    )


def _beyond_null(
    laplacian: Laplacian, count: int, null: np.ndarray, tolerance: float, rng: np.random.Generator
) -> Eigenpairs:
    backend, zeros = laplacian.backend, null.shape[1]
    n_active, operator = int(np.count_nonzero(laplacian.active)), laplacian.operator()
    if laplacian.kind == "zhou" and operator.suits_edge_side and zeros + count <= backend.n_edges:
        # L = I − BBᵀ, and BBᵀ shares its non-zero eigenvalues with the small BᵀB.
        matrix = np.eye(backend.n_edges) - operator.edge_gram()
        values, on_edges, after = _dense(matrix, operator.to_edges(null), count)
        if values[-1] < 1 - 1e-6:
            vectors = operator.from_edges(on_edges / np.sqrt(1 - values))
            return Eigenpairs(values, vectors, min(after, 1.0), "edge side")
    if suits_direct_solve(n_active, backend.n_pins) or 6 * block_width(count) + zeros > n_active:
        active, vectors = np.flatnonzero(laplacian.active), np.zeros((len(null), count))
        matrix = operator.restricted(active).dense()
        values, vectors[active], after = _dense(matrix, null[active], count)
        return Eigenpairs(values, vectors, after, "dense")
    # The memory of a job on shards was judged for the narrowest block.
    return smallest_eigenpairs(operator, count, null, tolerance, rng, WIDEST * backend.local)


def _dense(
    matrix: np.ndarray, null: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Values, vectors and the next value. Null vectors are moved above the spectrum first."""
    lifted = matrix + 3 * null @ null.T
    # A small matrix is solved whole before SciPy's routine for a few vectors has been imported.
    if len(matrix) > max(4 * count, SMALL_MATRIX):
        from scipy.linalg import eigh

        values, vectors = eigh(lifted, subset_by_index=(0, count), driver="evx")
    else:
        values, vectors = np.linalg.eigh(lifted)
    return values[:count].clip(min=0), vectors[:, :count], float(np.append(values, np.inf)[count])


def _signs(vectors: np.ndarray) -> np.ndarray:
    """The sign of each column's largest entry; near ties, as in symmetric data, go to the first."""

    def peaks(rows: slice) -> tuple[slice, np.ndarray]:
        return rows, np.abs(vectors[rows].T, order="C").max(axis=1)

    chunks, sizes = zip(*by_chunks(peaks, vectors), strict=True)
    bars = 0.999 * np.max(sizes, axis=0)
    columns = (vectors[chunks[c], j] for j, c in enumerate(np.argmax(sizes >= bars, axis=0)))
    return np.sign([v[np.argmax(np.abs(v) >= bar)] for v, bar in zip(columns, bars, strict=True)])
