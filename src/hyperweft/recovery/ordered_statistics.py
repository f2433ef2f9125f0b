"""Ordered statistics decoding: a light error that meets a syndrome, from the bits most in doubt.

The bits enter a basis in order of suspicion until it spans the syndrome, which fixes one error.
Then each other suspect that would lower the error's weight is exchanged into the basis, as in the
simplex method, until none would. Only the checks that the suspects touch enter the tableau, so the
work follows the size of the trouble and not that of the code.

Fossorier and Lin (1995), Soft-decision decoding of linear block codes based on ordered statistics.
IEEE Transactions on Information Theory 41. Panteleev and Kalachev (2021), Degenerate quantum LDPC
codes with good finite length performance. Quantum 5.
"""

from typing import NamedTuple

import numpy as np

from hyperweft.backends.jit import kernel, subroutine
from hyperweft.recovery.bit_rows import BIT, add_rows, flip, has, lowest_bit, substitute
from hyperweft.recovery.noise import CERTAIN

# The tableau has a bit for each pair of checks, and filling it takes time in their cube.
MAX_CHECKS = 2**14
MET, IMPOSSIBLE, TOO_LARGE = 0, 1, 2
# Once the basis spans the syndrome, this many times as many suspects are examined, and these more.
FURTHER, EXTRA = 4, 50
# Weights that differ by less than this, in nats, are equal.
NEGLIGIBLE = 1e-3
# Beliefs are ranked by their square roots, in steps of one over this.
STEPS, BUCKETS = 32, 1024


class Basis(NamedTuple):
    """Each check that is touched has a *place*: a row of the tableau, and a bit in every row.

    A place stands for its check until it becomes a pivot, and from then on for a bit, its owner.

    Attributes:
        tableau: Row 0 is the syndrome, in these terms.
        pin_places: For each pin of a bit that has been examined, the place of its check.
        column: Room for one row.
    """

    tableau: np.ndarray
    owners: np.ndarray
    pin_places: np.ndarray
    column: np.ndarray


@kernel
def empty_tableau(n_checks: int) -> np.ndarray:
    count = min(n_checks, MAX_CHECKS) + 1
    return np.empty((count, count // 64 + 1), np.uint64)


@kernel
def lightest_error(
    starts: np.ndarray,
    checks: np.ndarray,
    weights: np.ndarray,
    beliefs: np.ndarray,
    syndrome: np.ndarray,
    tableau: np.ndarray,
    error: np.ndarray,
) -> int:
    """Fill in `error` if the result is `MET`.

    `starts` and `checks` list each bit's checks. `weights` are the bits' prior log-odds of being 0,
    none negative, and `beliefs` their posterior ones. A bit whose weight is `CERTAIN` stays 0.
    """
    owners, pin_places = np.empty(len(tableau), np.int64), np.empty(len(checks), np.int32)
    basis = Basis(tableau, owners, pin_places, np.empty(tableau.shape[1], np.uint64))
    places, count = np.zeros(len(syndrome), np.int64), np.int64(1)
    target, pivots = tableau[0], np.zeros(tableau.shape[1], np.uint64)
    target[:] = 0
    for check in range(len(syndrome)):
        if syndrome[check]:
            if count == len(tableau):
                return TOO_LARGE
            places[check], count = _new_place(tableau, count), count + 1
            flip(target, places[check])

    suspects = _ascending(beliefs)
    spares, n_spares, enough = np.empty_like(suspects), 0, -1
    for rank, bit in enumerate(suspects):
        if enough < 0 and _free_bit(target, pivots, _words(count)) < 0:
            enough = FURTHER * rank + EXTRA
        if rank == enough:
            break
        if weights[bit] >= CERTAIN:
            continue
        for pin in range(starts[bit], starts[bit + 1]):
            if not places[checks[pin]] and count < len(tableau):
                places[checks[pin]], count = _new_place(tableau, count), count + 1
            pin_places[pin] = places[checks[pin]]
        if count == len(tableau) and not pin_places[starts[bit] : starts[bit + 1]].all():
            if enough < 0:
                return TOO_LARGE
            break
        _express(basis, starts[bit], starts[bit + 1], _words(count))
        pivot = _free_bit(basis.column, pivots, _words(count))
        if pivot < 0:
            spares[n_spares], n_spares = bit, n_spares + 1
        else:
            flip(pivots, pivot)
            _exchange(basis, count, pivot, bit)
    if _free_bit(target, pivots, _words(count)) >= 0:
        return IMPOSSIBLE

    _lighten(basis, count, starts, weights, spares[:n_spares])
    error[:] = 0
    for place in range(1, count):
        if has(target, place):
            error[owners[place]] = 1
    return MET


@subroutine
def _lighten(
    basis: Basis, count: int, starts: np.ndarray, weights: np.ndarray, spares: np.ndarray
) -> None:
    """A spare bit can be set if the owners in its column are flipped. Take the best, and repeat."""
    target, column, owners, words = basis.tableau[0], basis.column, basis.owners, _words(count)
    while True:
        best, most = -1, NEGLIGIBLE
        for i, bit in enumerate(spares):
            _express(basis, starts[bit], starts[bit + 1], words)
            gain = -float(weights[bit])
            for word in range(words):
                gain += _weight(column[word] & target[word], word, owners, weights)
            for word in range(words):
                if gain > most:
                    gain -= _weight(column[word] & ~target[word], word, owners, weights)
            if gain > most:
                best, most = i, gain
        if best < 0:
            return
        bit = spares[best]
        _express(basis, starts[bit], starts[bit + 1], words)
        word = 0
        while not column[word] & target[word]:
            word += 1
        pivot = 64 * word + lowest_bit(column[word] & target[word])
        spares[best] = owners[pivot]
        _exchange(basis, count, pivot, bit)


@subroutine
def _words(count: int) -> int:
    return (count + 63) >> 6


@subroutine
def _express(basis: Basis, first_pin: int, last_pin: int, words: int) -> None:
    """Put a bit's checks, in terms of the places, in `column`."""
    for word in range(words):
        basis.column[word] = 0
    add_rows(basis.column, basis.tableau, basis.pin_places[first_pin:last_pin], words)


@subroutine
def _new_place(tableau: np.ndarray, place: int) -> int:
    for word in range(tableau.shape[1]):
        tableau[place, word] = 0
    flip(tableau[place], place)
    return place


@subroutine
def _free_bit(row: np.ndarray, taken: np.ndarray, words: int) -> int:
    """The lowest bit of `row` that is not `taken`, or -1."""
    for word in range(words):
        free = row[word] & ~taken[word]
        if free:
            return 64 * word + lowest_bit(free)
    return -1


@subroutine
def _exchange(basis: Basis, count: int, pivot: int, bit: int) -> None:
    """From now on, the place `pivot` stands for `bit`, which `column` expresses."""
    basis.owners[pivot] = bit
    flip(basis.column, pivot)
    substitute(basis.tableau[:count], pivot, basis.column, _words(count))


@subroutine
def _weight(places: np.uint64, word: int, owners: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    while places:
        total += weights[owners[64 * word + lowest_bit(places)]]
        places &= places - BIT
    return total


@kernel
def _ascending(beliefs: np.ndarray) -> np.ndarray:
    """A counting sort of the rounded beliefs. `argsort` would cost more than all the rest."""
    keys = np.empty(len(beliefs), np.uint32)
    for i in range(len(beliefs)):
        root = min(np.sqrt(abs(beliefs[i])) * np.float32(STEPS), np.float32(BUCKETS // 2 - 1))
        keys[i] = np.int32(BUCKETS // 2 + np.copysign(root, beliefs[i]))
    free, order = np.zeros(BUCKETS, np.int32), np.empty(len(keys), np.int32)
    for key in keys:
        free[key] += 1
    total = 0
    for bucket in range(BUCKETS):
        free[bucket], total = total, total + int(free[bucket])
    for i, key in enumerate(keys):
        order[free[key]] = i
        free[key] += 1
    return order
