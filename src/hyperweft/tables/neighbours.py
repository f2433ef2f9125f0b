"""Nearest neighbours by Euclidean distance: exact for small inputs, approximate for large."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.checks import check_count
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel

# Up to this many pairs, comparing them all is over before Numba has been imported.
EXACT_PAIRS = 5 * 10**7
# Wider rows are searched along their leading principal axes, and the finds ranked in full.
MAX_WIDTH = 64
CHUNK = 2**19


def nearest_neighbours(points: Any, k: int, rng: np.random.Generator) -> np.ndarray:
    """For each dense or sparse row, the `min(k, rows - 1)` nearest other rows, nearest first."""
    n = points.shape[0]
    found = nearest_among(points, points, k + 1, rng)
    others = found != np.arange(n)[:, None]
    others[others.all(axis=1), -1] = False  # Among many equal rows, a row may not find itself.
    return found[others].reshape(n, -1)


def nearest_among(queries: Any, points: Any, k: int, rng: np.random.Generator) -> np.ndarray:
    """For each query, the `min(k, rows)` nearest rows of `points`, nearest first."""
    queries, points = _prepared(queries, points)
    k = min(check_count("k", k), points.shape[0])
    if queries.shape[0] * points.shape[0] <= EXACT_PAIRS:
        return _exact(queries, points, k)
    from hyperweft.tables.forest import search

    if not sp.issparse(points) and points.shape[1] <= MAX_WIDTH:
        return search(queries, points, k, rng)
    axes = principal_axes(points, MAX_WIDTH, rng)
    found = search(queries @ axes, points @ axes, min(4 * k, points.shape[0]), rng)
    return _ranked(queries, points, found, k)


def principal_axes(points: Any, count: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal columns that about span the directions of most variance, from a sample."""
    n, width = points.shape
    if width <= count:
        return np.eye(width, dtype=np.float32)
    sample = points[:: -(-n // 20_000)]
    mean = np.asarray(sample.mean(axis=0)).ravel()
    axes = rng.standard_normal((width, count), np.float32)
    for _ in range(4):
        axes = np.linalg.qr(sample.T @ (sample @ axes - mean @ axes))[0]
    return axes.astype(np.float32)


def _prepared(queries: Any, points: Any) -> tuple[Any, Any]:
    """In single precision; centred if dense, since distances are differences of large squares."""
    if sp.issparse(points):
        pair = [sp.csr_array(each, dtype=np.float32) for each in (queries, points)]
        finite = all(np.isfinite(each.data).all() for each in pair)
    else:
        centre = np.mean(points, axis=0)
        pair = [np.ascontiguousarray(each - centre, np.float32) for each in (queries, points)]
        finite = all(np.isfinite(each).all() for each in pair)
    if not finite or pair[0].shape[1] != pair[1].shape[1]:
        raise InputError("neighbours need rows of finite numbers, all of one length")
    return pair[0], pair[1]


def _exact(queries: Any, points: Any, k: int) -> np.ndarray:
    """A query ranks the points by |p|²/2 − q·p, which one more column makes a single product."""
    stack = partial(sp.hstack, format="csr") if sp.issparse(points) else np.hstack
    # In double precision, so that how the queries are grouped cannot sway a tie.
    points = points.astype(float)
    across = stack([-points, (points * points).sum(axis=1)[:, None] / 2]).T
    across = sp.csr_array(across) if sp.issparse(points) else across
    queries = stack([queries, np.ones((queries.shape[0], 1))])

    def search(rows: slice) -> np.ndarray:
        products = (queries[rows] @ across).astype(np.float32)
        return _lowest(products.toarray() if sp.issparse(products) else products, k)

    chunks = _chunks(queries.shape[0], points.shape[0])
    return np.concatenate([search(rows) for rows in chunks]).astype(np.int32)


def _ranked(queries: Any, points: Any, found: np.ndarray, k: int) -> np.ndarray:
    """The k of each query's finds that are nearest in the whole space."""
    halves, count = (points * points).sum(axis=1) / 2, found.shape[1]

    def rank(rows: slice) -> np.ndarray:
        finds = found[rows]
        if sp.issparse(points):
            repeated = queries[rows][np.repeat(np.arange(len(finds)), count)]
            products = (repeated * points[finds.ravel()]).sum(axis=1).reshape(finds.shape)
        else:
            products = np.einsum("ik,ijk->ij", queries[rows], points[finds])
        return np.take_along_axis(finds, _lowest(halves[finds] - products, k), axis=1)

    return np.concatenate(
        in_parallel(rank, _chunks(len(found), count * points.size // len(halves)))
    )


def _lowest(distances: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k lowest in each row, in order; ties go to the earlier."""
    count, width = distances.shape
    # The lowest of each of a few groups bound the k lowest of all, and are far quicker to rank.
    groups = min(max(8 * k, 128), width)
    minima = (
        distances[:, : width - width % groups].reshape(count, width // groups, groups).min(axis=1)
    )
    bounds = np.partition(minima, k - 1, axis=1)[:, k - 1, None]
    rows, columns = np.divmod(np.flatnonzero(distances <= bounds), width)
    order = np.lexsort((distances[rows, columns], rows))
    return columns[order][np.searchsorted(rows, np.arange(count))[:, None] + np.arange(k)]


def _chunks(rows: int, width: int) -> list[slice]:
    step = max(CHUNK // max(width, 1), 16)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]
