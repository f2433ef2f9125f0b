"""Approximate Gaussian elimination: a preconditioner for chains, meshes and circuits.

It works on the star expansion, which has a node for each vertex and each edge, and a link for
each pin. Eliminating a node would join all its neighbours; here a random tree with the same
expected weights stands in for that clique (Kyng and Sachdeva 2016), so the graph never grows.
Nodes with two neighbours are eliminated exactly.

Link i has two halves, 2i and 2i + 1. Each lies in the linked list of one end and points to the
other end.
"""

from collections.abc import Callable

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.backends.lanes import aligned_zeros, lanes_for, load, store
from hyperweft.core.pins import Pattern

Array = np.ndarray


def factorise(edges: Pattern, conductances: Array, ground: Array) -> Callable[[Array], Array]:
    """See `Backend.approximate_inverse`; here each pin has its own conductance."""
    n = edges.n_columns
    targets = np.empty(2 * len(edges.indices), np.int64)
    targets[0::2] = edges.indices
    targets[1::2] = n + np.repeat(np.arange(edges.n_rows), edges.lengths)
    leaks = np.concatenate([ground, np.zeros(edges.n_rows)])
    factor = _eliminate(targets, conductances, leaks)
    rank = np.argsort(factor[0])
    pivots, starts, shares = factor[1], factor[2], factor[4]
    neighbours = rank.astype(np.uint32 if len(rank) < 2**32 else np.uint64)[factor[3]]
    places = rank[:n]

    def solve(block: Array) -> Array:
        result = np.empty_like(block)
        lanes = lanes_for(block.shape[1], np.dtype(float))
        for first in range(0, block.shape[1], len(lanes)):
            panel = block[:, first : first + len(lanes)]
            work = aligned_zeros((len(rank), len(lanes)), np.dtype(float))
            work[places, : panel.shape[1]] = panel
            _substitute(pivots, starts, neighbours, shares, work, lanes)
            result[:, first : first + len(lanes)] = work[places, : panel.shape[1]]
        return result

    return solve


@kernel
def _eliminate(targets: Array, weights: Array, leaks: Array) -> tuple[Array, ...]:
    """The order of elimination and, in that order, the pivots and the columns of the factor."""
    size = len(leaks)
    heads, nexts = np.full(size, -1), np.empty(len(targets), np.int64)
    degrees = np.zeros(size, np.int64)
    for half in range(len(targets)):
        if weights[half >> 1] > 0:
            _attach(half, targets[half ^ 1], heads, nexts, degrees)

    order, pivots, starts = np.arange(size), np.zeros(size), np.zeros(size + 1, np.int64)
    neighbours, shares = np.empty(len(targets) + size, np.int64), np.empty(len(targets) + size)
    halves, seen, sums = np.empty(size, np.int64), np.full(size, -1), np.empty(size + 1)
    done, most = 0, 2
    while done < size:
        # Sweeps with a rising cap on the degree come close to a minimum-degree order.
        before = done
        for place in range(before, size):
            node = order[place]
            if degrees[node] > most:
                continue
            order[done], order[place] = node, order[done]
            count = _collect(node, heads, nexts, targets, weights, degrees, seen, halves)
            start = starts[done]
            if start + count > len(shares):
                neighbours = np.concatenate((neighbours, neighbours))
                shares = np.concatenate((shares, shares))
            sums[0] = 0.0
            for i in range(count):
                sums[i + 1] = sums[i] + weights[halves[i] >> 1]
            pivot = sums[count] + leaks[node]
            for i in range(count):
                neighbours[start + i] = targets[halves[i]]
                shares[start + i] = weights[halves[i] >> 1] / pivot
                leaks[targets[halves[i]]] += shares[start + i] * leaks[node]
            for i in range(count):
                half, rest = halves[i], sums[count] - sums[i + 1]
                weights[half >> 1] = shares[start + i] * rest
                if weights[half >> 1] == 0:
                    degrees[targets[half]] -= 1
                    continue
                # Rejoin this neighbour to a heavier one, drawn by weight.
                goal = sums[i + 1] + rest * _uniform(start + i)
                other = neighbours[start + i + 1 + np.searchsorted(sums[i + 2 : count], goal)]
                targets[half ^ 1] = other
                _attach(half, other, heads, nexts, degrees)
            pivots[done], starts[done + 1] = pivot, start + count
            done += 1
        if 4 * (done - before) < size - before:
            most += 1 + most // 4
    return order, pivots, starts, neighbours[: starts[size]], shares[: starts[size]].copy()


@kernel
def _attach(half: int, node: int, heads: Array, nexts: Array, degrees: Array) -> None:
    nexts[half], heads[node] = heads[node], half
    degrees[node] += 1


@kernel
def _collect(
    node: int,
    heads: Array,
    nexts: Array,
    targets: Array,
    weights: Array,
    degrees: Array,
    seen: Array,
    halves: Array,
) -> int:
    """Put one link to each neighbour in `halves`, lightest first; merge the links that repeat."""
    count, half = 0, heads[node]
    while half >= 0:
        target = targets[half]
        if weights[half >> 1] > 0 and seen[target] >= 0:
            weights[seen[target] >> 1] += weights[half >> 1]
            weights[half >> 1] = 0
            degrees[target] -= 1
        elif weights[half >> 1] > 0:
            seen[target] = halves[count] = half
            count += 1
        half = nexts[half]
    for i in range(count):
        seen[targets[halves[i]]] = -1
    # Shell sort: the lists are short, and a library sort would allocate for each.
    step = count
    while step > 1:
        step = step // 3 + 1 if step > 2 else 1
        for i in range(step, count):
            half, j = halves[i], i
            while j >= step and weights[halves[j - step] >> 1] > weights[half >> 1]:
                halves[j] = halves[j - step]
                j -= step
            halves[j] = half
    return count


@kernel
def _uniform(counter: int) -> float:
    """A repeatable number in [0, 1), by mixing the bits of a counter."""
    bits = np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return float(bits >> np.uint64(11)) / 2.0**53


@kernel
def _substitute(
    pivots: Array,
    starts: Array,
    neighbours: Array,
    shares: Array,
    work: Array,
    lanes: tuple[int, ...],
) -> None:
    for node in range(len(pivots)):
        value = load(work, node, lanes)
        for entry in range(starts[node], starts[node + 1]):
            other = neighbours[entry]
            store(work, other, load(work, other, lanes) + value * shares[entry])
    for node in range(len(pivots) - 1, -1, -1):
        value = load(work, node, lanes) * (1 / pivots[node] if pivots[node] > 0 else 0.0)
        for entry in range(starts[node], starts[node + 1]):
            value = value + load(work, neighbours[entry], lanes) * shares[entry]
        store(work, node, value)
