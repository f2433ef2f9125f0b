"""Labels that break no hard constraint, or a proof that there are none.

Depth-first search that keeps every constraint arc consistent, branches on the variables that have
been in the most conflicts, and restarts with growing patience.
"""

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.inference.factors import FREE, Factors, running_total
from hyperweft.inference.moves import relabel
from hyperweft.inference.search import Search

WORK = 10**9

_FOUND, _NONE_EXIST, _GAVE_UP = range(3)
# The next variable is the best of this many, so that choosing does not cost n steps.
_WINDOW = 512


def forced_labels(factors: Factors) -> np.ndarray | None:
    """The labels that arc consistency leaves no choice of, or `None` if it leaves none at all."""
    n, slots = len(factors.sizes), running_total(factors.sizes)
    struck, nobody, unused = np.empty(slots[-1], bool), np.empty(0, int), np.empty(0, np.int32)
    state = slots, struck, nobody, np.zeros(n), unused
    if _descend(factors, factors.hard(), *state, 2**62) == _NONE_EXIST:
        return None
    possible = np.flatnonzero(~struck)
    firsts = np.searchsorted(possible, slots)
    return np.where(np.diff(firsts) == 1, possible[firsts[:-1]] - slots[:-1], FREE)


def find_feasible(search: Search) -> None:
    labels = search.labels.copy()
    if repair(search, labels, effort=1.0):
        relabel(search.factors, labels, np.arange(len(labels)), search.rng)
        search.offer(labels)


def repair(search: Search, labels: np.ndarray, effort: float) -> bool:
    """Try to make the labels feasible, keeping each that the constraints allow."""
    factors, hard = search.factors, search.factors.hard()
    conflicts = np.bincount(factors.members, hard[factors.owners], len(labels))
    slots, patience = running_total(factors.sizes), 8 * factors.sweep_cost
    budget, struck = max(effort * WORK, patience), np.empty(slots[-1], bool)
    while budget > 0 and not search.over:
        priority = conflicts / factors.sizes * (1 + 0.1 * search.rng.random(len(labels)))
        line = np.argsort(-priority)[: np.count_nonzero(conflicts)]
        outcome = _descend(factors, hard, slots, struck, line, conflicts, labels, patience)
        if outcome == _NONE_EXIST:
            search.bound_by(-np.inf)
        if outcome != _GAVE_UP:
            return outcome == _FOUND
        budget, patience = budget - patience, patience * 3 // 2
    return False


@kernel
def _descend(
    factors: Factors,
    hard: np.ndarray,
    slots: np.ndarray,
    struck: np.ndarray,
    line: np.ndarray,
    conflicts: np.ndarray,
    labels: np.ndarray,
    patience: int,
) -> int:
    """Settle the variables in `line`, within `patience` steps."""
    sizes, starts, members, _, owners, offsets, entries, pin_starts, pins = factors
    # A label is possible unless struck. The trail lists the struck ones, so they can be restored.
    supported = np.empty(slots[-1], np.bool_)
    trail, left = np.empty((slots[-1], 2), np.int32), np.empty(len(sizes), np.int32)
    choices = np.empty((len(sizes), 4), np.int32)
    queue, queued = np.empty(len(hard), np.int32), np.empty(len(hard), np.bool_)
    digits = np.empty(64, np.int32)
    n_queued, n_struck, n_announced, depth, cursor = 0, 0, 0, 0, 0
    for v in range(len(sizes)):
        left[v] = sizes[v]
    for slot in range(slots[-1]):
        struck[slot] = supported[slot] = False
    for factor in range(len(hard)):
        queued[factor], queue[n_queued] = hard[factor], factor
        n_queued += hard[factor]

    while patience > 0:
        for step in range(n_announced, n_struck):
            for i in range(pin_starts[trail[step, 0]], pin_starts[trail[step, 0] + 1]):
                factor = owners[pins[i]]
                if hard[factor] and not queued[factor]:
                    queued[factor], queue[n_queued] = True, factor
                    n_queued += 1
        n_announced = n_struck

        if n_queued == 0:
            while cursor < len(line) and left[line[cursor]] == 1:
                cursor += 1
            if cursor == len(line):
                for v in line:
                    while struck[slots[v] + labels[v]]:
                        labels[v] = (labels[v] + 1) % sizes[v]
                return _FOUND
            v = line[cursor]
            for place in range(cursor, min(cursor + _WINDOW, len(line))):
                u = line[place]
                if left[u] > 1 and conflicts[u] * left[v] > conflicts[v] * left[u]:
                    v = u
            while struck[slots[v] + labels[v]]:
                labels[v] = (labels[v] + 1) % sizes[v]
            choices[depth, 0], choices[depth, 1] = v, slots[v] + labels[v]
            choices[depth, 2], choices[depth, 3] = n_struck, cursor
            depth, left[v] = depth + 1, 1
            for slot in range(slots[v], slots[v + 1]):
                if slot != slots[v] + labels[v] and not struck[slot]:
                    struck[slot], trail[n_struck, 0], trail[n_struck, 1] = True, v, slot
                    n_struck += 1
            continue

        # Strike the labels that no allowed entry of this factor can still use.
        n_queued -= 1
        factor = queue[n_queued]
        first, order, satisfiable = starts[factor], starts[factor + 1] - starts[factor], False
        queued[factor] = False
        patience -= order * (offsets[factor + 1] - offsets[factor] + 8)
        for axis in range(order):
            digits[axis] = slots[members[first + axis]]
        for place in range(offsets[factor], offsets[factor + 1]):
            usable = entries[place] > -np.inf
            for axis in range(order):
                usable = usable and not struck[digits[axis]]
            if usable:
                satisfiable = True
                for axis in range(order):
                    supported[digits[axis]] = True
            for axis in range(order - 1, -1, -1):
                digits[axis] += 1
                if digits[axis] < slots[members[first + axis] + 1]:
                    break
                digits[axis] = slots[members[first + axis]]
        for pin in range(first, first + order):
            v = members[pin]
            conflicts[v] += not satisfiable
            for slot in range(slots[v], slots[v + 1]):
                if satisfiable and not supported[slot] and not struck[slot]:
                    struck[slot], trail[n_struck, 0], trail[n_struck, 1] = True, v, slot
                    n_struck, left[v] = n_struck + 1, left[v] - 1
                supported[slot] = False
        if satisfiable:
            continue

        # Undo the last choice, and strike the label that it tried.
        if depth == 0:
            return _NONE_EXIST
        depth -= 1
        for step in range(n_queued):
            queued[queue[step]] = False
        for step in range(choices[depth, 2], n_struck):
            struck[trail[step, 1]] = False
            left[trail[step, 0]] += 1
        v, slot = choices[depth, 0], choices[depth, 1]
        n_queued, n_announced, cursor = 0, choices[depth, 2], choices[depth, 3]
        struck[slot], trail[n_announced, 0], trail[n_announced, 1] = True, v, slot
        n_struck, left[v] = n_announced + 1, left[v] - 1
    return _GAVE_UP
