"""Variable elimination: exact, at a cost that is exponential only in the width of the order."""

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.inference.factors import Factors
from hyperweft.inference.ordering import Plan


def eliminate(factors: Factors, plan: Plan, labels: np.ndarray) -> None:
    """Give the planned variables their best labels, while the others keep theirs.

    A variable keeps its label on a tie.
    """
    if not len(plan.order):
        return
    tables = np.empty(len(factors.entries) + plan.cost)
    tables[: len(factors.entries)] = factors.entries
    widest = int((plan.lengths * factors.sizes[plan.order]).max())
    # Every variable has at least two labels, so a table of length l is over at most log2(l).
    n_pins = len(factors.members) + int(np.log2(plan.lengths).sum()) + 1
    _eliminate(factors, plan.order, labels, tables, n_pins, widest)


@kernel
def _eliminate(
    factors: Factors,
    order: np.ndarray,
    labels: np.ndarray,
    tables: np.ndarray,
    n_pins: int,
    widest: int,
) -> None:
    sizes, n_factors, never = factors.sizes, len(factors.starts) - 1, len(order)
    turn, step_in_item = np.empty(len(sizes), np.int32), np.empty(len(sizes), np.int32)
    joined = np.empty(len(sizes), np.int32)
    for v in range(len(sizes)):
        turn[v], joined[v], step_in_item[v] = never, -1, 0
    # An item is a factor or a table left by an elimination. It waits in the bucket of the first of
    # its variables to go: a linked list, whose head is node `n_items + turn`.
    n_items = n_factors + never
    starts, corners = np.empty(n_items + 1, np.int64), np.empty(n_items, np.int64)
    members, strides = np.empty(n_pins, np.int32), np.empty(n_pins, np.int32)
    following, last = np.empty(n_items + never + 1, np.int32), np.empty(never + 1, np.int32)
    for step in range(never + 1):
        following[n_items + step], last[step] = -1, n_items + step
    for step in range(never):
        turn[order[step]] = step

    starts[0] = end = 0
    for item in range(n_factors):
        corners[item], first = factors.offsets[item], never
        for pin in range(factors.starts[item], factors.starts[item + 1]):
            v = factors.members[pin]
            if turn[v] == never:
                corners[item] += labels[v] * factors.strides[pin]
            else:
                members[end], strides[end] = v, factors.strides[pin]
                end, first = end + 1, min(first, turn[v])
        starts[item + 1] = end
        following[last[first]], following[item] = item, -1
        last[first] = item

    total, places, filled = np.empty(widest), np.empty(widest, np.int32), len(factors.entries)
    for step in range(never):
        # Add up the bucket, with v changing fastest. An axis is added only when an item needs it.
        v, new, first = order[step], n_factors + step, never
        joined[v], length = step, np.int64(sizes[v])
        for label in range(length):
            total[label] = 0.0
        item = following[n_items + step]
        while item >= 0:
            for pin in range(starts[item], starts[item + 1]):
                u = members[pin]
                step_in_item[u] = strides[pin]
                if joined[u] != step:
                    joined[u], members[end], strides[end] = step, u, length // sizes[v]
                    end, first = end + 1, min(first, turn[u])
                    for place in range(length * (sizes[u] - 1)):
                        total[np.uint64(length + place)] = total[place]
                    length *= sizes[u]
            places[0], known = 0, 1
            for pin in range(starts[new] - 1, end):
                u = v if pin < starts[new] else members[pin]
                stride, step_in_item[u] = step_in_item[u], 0
                for place in range(known * (sizes[u] - 1)):
                    places[np.uint64(known + place)] = places[place] + stride
                known *= sizes[u]
            corner = corners[item]
            for place in range(length):
                total[place] += tables[np.uint64(corner + places[place])]
            item = following[item]
        size = sizes[v]
        for row in range(length // size):
            best = -np.inf
            for label in range(size):
                best = max(best, total[np.uint64(row * size + label)])
            tables[np.uint64(filled + row)] = best
        starts[new + 1], corners[new], filled = end, filled, filled + length // size
        following[last[first]], following[new] = new, -1
        last[first] = new

    for step in range(never - 1, -1, -1):
        v, item = order[step], following[n_items + step]
        for label in range(sizes[v]):
            total[label] = 0.0
        while item >= 0:
            corner, stride = corners[item], 0
            for pin in range(starts[item], starts[item + 1]):
                if members[pin] == v:
                    stride = strides[pin]
                else:
                    corner += labels[members[pin]] * strides[pin]
            for label in range(sizes[v]):
                total[label] += tables[corner + label * stride]
            item = following[item]
        for label in range(sizes[v]):
            if total[label] > total[labels[v]]:
                labels[v] = label
