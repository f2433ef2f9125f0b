"""Approximate nearest neighbours: each query is compared with its leaf in a few random trees."""

import numpy as np

from hyperweft.backends.jit import kernel, prefetch
from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel, slices, thread_count

LEAF_SIZE = 128
# As many trees as the budget of comparisons allows, within these bounds.
COMPARISONS = 10**8
FEWEST_TREES, MOST_TREES = 3, 16
# Queries are compared side by side, this many at a time, so that the work vectorises.
LANES = 128


def search(queries: np.ndarray, points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """For each query, k different rows of `points`, nearest first."""
    points = _padded(points)
    depth = max(int(np.log2(len(points) / max(LEAF_SIZE, 2 * k))), 0)
    affordable = COMPARISONS * 2**depth // (len(queries) * len(points))
    trees = int(np.clip(affordable, FEWEST_TREES, MOST_TREES)) if depth else 1
    draws = rng.integers(0, 2**31, (trees, 2**depth, 8))
    forest = in_parallel(lambda each: _grow(points, depth, each), draws)
    found = np.empty((len(queries), k), np.int32)

    def work(part: slice) -> None:
        found[part] = _search_forest(_padded(queries[part]), points, forest, k)

    # Parts small enough for the cache, but with enough queries to fill the lanes at each leaf.
    threads = thread_count()
    rounds = max(len(queries) // (threads * 2 * LANES * 2**depth), 1)
    parts = slices(len(queries), rounds * threads)
    for done in range(rounds):
        in_parallel(work, parts[done * threads : (done + 1) * threads])
        report("Finding neighbours", (done + 1) / rounds)
    return found


def _padded(rows: np.ndarray) -> np.ndarray:
    """Contiguous float32, and a multiple of four wide, as `_scan` needs."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // 4) * 4), np.float32)
    padded[:, : rows.shape[1]] = rows
    return padded


def _search_forest(queries: np.ndarray, points: np.ndarray, forest: list, k: int) -> np.ndarray:
    # A find has its squared distance in the high half and its row in the low, so finds sort.
    finds = np.full((len(queries), k), np.iinfo(np.int64).max)
    for order, bounds, normals, offsets in forest:
        leaves = np.empty(len(queries), np.uint16 if len(offsets) <= 2**16 else np.uint32)
        _route(queries, normals, offsets, leaves)
        _scan(queries, points, order, bounds, np.argsort(leaves, kind="stable"), leaves, finds)
    return finds.astype(np.int32)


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
    bounds = np.empty(2**depth + 1, np.int64)
    leaves = np.empty(n, np.int32)
    for leaf in range(2**depth):
        bounds[leaf], bounds[leaf + 1] = (n * leaf) >> depth, (n * (leaf + 1)) >> depth
        for at in range(bounds[leaf], bounds[leaf + 1]):
            leaves[order[at]] = leaf
    # Rows ascend within each leaf, so that every tree breaks a tie in the same way.
    free = bounds.copy()
    for row in range(n):
        order[free[leaves[row]]] = row
        free[leaves[row]] += 1
    return order, bounds, normals, offsets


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
    queries: np.ndarray, normals: np.ndarray, offsets: np.ndarray, leaves: np.ndarray
) -> None:
    """Several queries descend together, since each one's steps must wait for each other."""
    nodes = np.empty(LANES, np.uint32)
    for start in range(0, len(queries), LANES):
        count = min(LANES, len(queries) - start)
        nodes[:] = 1
        while nodes[0] < len(offsets):
            for lane in range(count):
                node = nodes[lane]
                nodes[lane] = 2 * node + (
                    _dot(queries, start + lane, normals, node) >= offsets[node]
                )
        for lane in range(count):
            leaves[start + lane] = nodes[lane] - len(offsets)


@kernel
def _scan(
    queries: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    visitors: np.ndarray,
    leaves: np.ndarray,
    finds: np.ndarray,
) -> None:
    """Improve the finds of each visitor, which come leaf by leaf, from its leaf.

    A squared distance, read as an integer, gives up its lowest bits to the member's place. Such
    keys go through a sorting network, with no branch to mispredict.
    """
    width, k, places = points.shape[1], finds.shape[1], 1
    while places <= len(points) // (len(bounds) - 1):
        places *= 2
    batch, squares = np.zeros((width, LANES), np.float32), np.empty(LANES, np.float32)
    best, keys = np.empty((k, LANES), np.int32), np.empty(LANES, np.int32)
    bits, before, start = squares.view(np.int32), np.empty(k, np.int64), 0
    while start < len(visitors):
        leaf, count = np.int64(leaves[visitors[start]]), 0
        while count < LANES and start + count < len(visitors):
            query = visitors[start + count]
            if leaves[query] != leaf:
                break
            for axis in range(width):
                batch[axis, count] = queries[query, axis]
            count += 1
        best[:] = 2**31 - 1
        lanes = (count + 31) // 32 * 32
        for place in range(bounds[leaf + 1] - bounds[leaf]):
            row = order[bounds[leaf] + place]
            coming = visitors[min(start + count + place, len(visitors) - 1)]
            for end in (coming, coming + 1):
                prefetch(queries, end)
                prefetch(finds, end)
            for lane in range(lanes):
                squares[lane] = 0
            for axis in range(0, width, 4):
                w, x = points[row, axis], points[row, axis + 1]
                y, z = points[row, axis + 2], points[row, axis + 3]
                for lane in range(lanes):
                    a, b = batch[axis, lane] - w, batch[axis + 1, lane] - x
                    c, d = batch[axis + 2, lane] - y, batch[axis + 3, lane] - z
                    squares[lane] += a * a + b * b + c * c + d * d
            for lane in range(lanes):
                keys[lane] = bits[lane] & -places | place
            for rank in range(k):
                for lane in range(lanes):
                    held, key = best[rank, lane], keys[lane]
                    best[rank, lane], keys[lane] = min(held, key), max(held, key)
        for lane in range(count):
            query, old, new = visitors[start + lane], 0, 0
            for rank in range(k):
                before[rank] = finds[query, rank]
            for rank in range(k):  # Merge; a row that both lists hold moves both on.
                key, kept = best[new, lane], before[old]
                find = (key & -places) << 32 | order[bounds[leaf] + (key & (places - 1))]
                finds[query, rank] = min(find, kept)
                old, new = old + (kept <= find), new + (find <= kept)
        start += count
