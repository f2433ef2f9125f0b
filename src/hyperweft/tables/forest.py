"""Approximate nearest neighbours: each query is compared with its leaf in a few random trees."""

import numpy as np

from hyperweft.backends.jit import kernel, prefetch
from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel, slices, thread_count

LEAF_SIZE = 128
# As many trees as the budget of comparisons allows, within these bounds.
COMPARISONS = 10**8
FEWEST_TREES, MOST_TREES = 3, 16


def search(queries: np.ndarray, points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """For each query, k different rows of `points`, nearest first. All is contiguous float32."""
    depth = max(int(np.log2(len(points) / max(LEAF_SIZE, 2 * k))), 0)
    trees = np.clip(
        COMPARISONS * 2**depth // (len(queries) * len(points)), FEWEST_TREES, MOST_TREES
    )
    found = np.zeros((len(queries), k), np.int32)
    distances = np.full((len(queries), k), np.inf, np.float32)
    for tree in range(trees if depth else 1):
        report("Finding neighbours", tree / trees)
        _search_tree(
            queries, points, depth, rng.integers(0, 2**31, (2**depth, 8)), found, distances
        )
    report("Finding neighbours", 1.0)
    return found


def _search_tree(
    queries: np.ndarray,
    points: np.ndarray,
    depth: int,
    draws: np.ndarray,
    found: np.ndarray,
    distances: np.ndarray,
) -> None:
    order, bounds, normals, offsets = _grow(points, depth, draws)
    leaves = np.empty(len(queries), np.uint16 if depth < 16 else np.uint32)
    parts = slices(len(queries), thread_count())
    in_parallel(lambda part: _route(queries[part], normals, offsets, depth, leaves[part]), parts)
    visitors = np.argsort(leaves, kind="stable")

    def scan(part: slice) -> None:
        _scan(queries, points, order, bounds, visitors[part], leaves, found, distances)

    in_parallel(scan, parts)


@kernel
def _grow(points: np.ndarray, depth: int, draws: np.ndarray) -> tuple:
    """Halve each node across the line between two of its points. Node i has 2i and 2i + 1."""
    n, width = points.shape
    order = np.arange(n).astype(np.int32)
    normals = np.zeros((2**depth, width), np.float32)
    offsets = np.zeros(2**depth, np.float32)
    heights = np.empty(n, np.float32)
    for level in range(depth):
        for place in range(2**level):
            node, low, high = 2**level + place, (n * place) >> level, (n * (place + 1)) >> level
            # Of a few pairs the longest, which tends to lie along the node's greatest extent.
            longest = -1.0
            for pair in range(0, draws.shape[1], 2):
                one = order[low + draws[node, pair] % (high - low)]
                other = order[low + draws[node, pair + 1] % (high - low)]
                length = 0.0
                for axis in range(width):
                    length += (points[one, axis] - points[other, axis]) ** 2
                if length > longest:
                    longest = length
                    for axis in range(width):
                        normals[node, axis] = points[one, axis] - points[other, axis]
            for at in range(low, high):
                prefetch(points, order[min(at + 8, n - 1)])
                heights[at] = _dot(points, order[at], normals, node)
            middle = (n * (2 * place + 1)) >> (level + 1)
            _select(heights, order, low, high - 1, middle)
            offsets[node] = heights[middle]
    return order, (n * np.arange(2**depth + 1)) >> depth, normals, offsets


@kernel
def _dot(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    total = np.float32(0)
    for axis in range(left.shape[1]):
        total += left[i, axis] * right[j, axis]
    return total  # type: ignore[return-value]


@kernel
def _select(keys: np.ndarray, items: np.ndarray, low: int, high: int, rank: int) -> None:
    """Hoare's selection: reorder both so that no key before `rank` is above one after it."""
    while low < high:
        pivot, i, j = keys[rank], low, high
        while i <= j:
            while keys[i] < pivot:
                i += 1
            while keys[j] > pivot:
                j -= 1
            if i <= j:
                keys[i], keys[j], items[i], items[j] = keys[j], keys[i], items[j], items[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j


@kernel
def _route(
    queries: np.ndarray, normals: np.ndarray, offsets: np.ndarray, depth: int, leaves: np.ndarray
) -> None:
    for query in range(len(queries)):
        node = 1
        for _ in range(depth):
            node = 2 * node + (_dot(queries, query, normals, node) >= offsets[node])
        leaves[query] = node - 2**depth


@kernel
def _scan(
    queries: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    visitors: np.ndarray,
    leaves: np.ndarray,
    found: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Improve the sorted finds of each visitor, which come leaf by leaf, from its leaf."""
    width, k = points.shape[1], found.shape[1]
    room = len(points) // (len(bounds) - 1) + 1
    block, squares = np.zeros((width, room), np.float32), np.empty(room, np.float32)
    current, low, size = -1, 0, 0
    for at in range(len(visitors)):
        query, ahead = visitors[at], visitors[min(at + 2, len(visitors) - 1)]
        prefetch(queries, ahead)
        prefetch(found, ahead)
        prefetch(distances, ahead)
        if leaves[query] != current:
            current = np.int64(leaves[query])  # type: ignore[assignment]
            low, size = bounds[current], bounds[current + 1] - bounds[current]
            for member in range(size):
                for axis in range(width):
                    block[axis, member] = points[order[low + member], axis]
        for member in range(room):
            squares[member] = 0
        for axis in range(width):
            value = queries[query, axis]
            for member in range(room):
                squares[member] += (block[axis, member] - value) ** 2
        for member in range(size):
            square, point = squares[member], order[low + member]
            if square >= distances[query, k - 1]:
                continue
            place = k - 1
            while place and distances[query, place - 1] > square:
                place -= 1
            # A point that an earlier tree found is among those at the same distance.
            twin = place - 1
            while twin >= 0 and distances[query, twin] == square and found[query, twin] != point:
                twin -= 1
            if twin >= 0 and distances[query, twin] == square:
                continue
            for later in range(k - 1, place, -1):
                distances[query, later] = distances[query, later - 1]
                found[query, later] = found[query, later - 1]
            distances[query, place], found[query, place] = square, point
