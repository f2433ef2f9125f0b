"""Max-sum message passing, in two forms that differ only in how a variable shares its belief.

A variable adds up what its factors tell it, and hands each factor a share of that belief, less the
factor's own part. Shares that add up to at most 1 only move score around, and never raise the sum
of the tables' maxima, which bounds the optimum (sequential reweighted message passing). Whole
shares give max-product belief propagation, which has no guarantee but often finds better labels.
"""

from functools import partial

import numpy as np

from hyperweft.backends.jit import kernel, prefetch
from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel
from hyperweft.inference.factors import Factors, running_total
from hyperweft.inference.moves import fuse
from hyperweft.inference.pruning import close_gap
from hyperweft.inference.search import Search

WORK = 2 * 10**8
# Each round is a sweep forward and a sweep back.
FEWEST_ROUNDS, MOST_ROUNDS = 5, 250
DAMPING = 0.3

_BOUNDING, _MAX_PRODUCT, _DECIDING = range(3)
# Around cycles of hard constraints, beliefs grow without limit. Minus infinity needs a proof.
_FLOOR = -1e200


def pass_messages(search: Search) -> None:
    """Run both forms side by side, for as long as each makes headway."""
    rounds = int(np.clip(WORK // (2 * search.factors.sweep_cost), FEWEST_ROUNDS, MOST_ROUNDS))
    bounding, max_product = _Messages(search, _BOUNDING), _Messages(search, _MAX_PRODUCT)
    # A trace of noise breaks the ties of symmetric models.
    noise = 1e-3 * np.median(search.factors.spreads())
    max_product.values += noise * search.rng.random(len(max_product.values))

    # On a large model, merging two labellings takes longer than all the sweeps.
    accept = fuse if rounds > FEWEST_ROUNDS else Search.offer
    forms, done = [bounding, max_product], 0
    while forms and done < rounds and not search.proved:
        batch, previous = min(2 + done // 2, rounds - done), search.bound
        proposals = in_parallel(partial(_Messages.propose, rounds=batch), forms)
        search.sweeps += 2 * batch * len(forms)
        search.bound_by(bounding.bound)
        for labels in proposals:
            accept(search, labels)
        report("passing messages", (done := done + batch) / rounds)
        if search.over:
            return
        gap = search.bound - search.score if search.feasible else 0.0
        if bounding in forms and previous - search.bound <= 0.01 * gap:
            forms.remove(bounding)
        if max_product in forms and done >= max(rounds // 4, FEWEST_ROUNDS):
            forms.remove(max_product)
    search.favourites = bounding.favourites()
    close_gap(search)


class _Messages:
    """What each pin's variable adds to its factor, for each label. Minus infinity rules one out."""

    def __init__(self, search: Search, mode: int) -> None:
        self.search, self.factors, self.mode = search, search.factors, mode
        self.slots = running_total(self.factors.sizes[self.factors.members])
        self.values = np.zeros(self.slots[-1])
        self.labels, self.margins = search.labels.copy(), np.empty(len(search.labels))
        self.bound = np.inf
        self._scratch = (
            np.empty(np.diff(self.factors.offsets).max()),
            np.empty((np.diff(self.factors.pin_starts) * self.factors.sizes).max()),
            np.empty(self.factors.sizes.max()),
        )

    def propose(self, rounds: int) -> np.ndarray:
        """Sweep, then label the variables in turn, each given the labels of those before it."""
        for backward in (False, True) * rounds:
            if self.search.seconds_left > 0:
                self._sweep(self.values, self.mode, backward)
        if self.mode == _BOUNDING:
            self.bound = _bound(self.factors, self.slots, self.values, self._scratch[0])
        self._sweep(self.values.copy(), _DECIDING, False)
        return self.labels

    def favourites(self) -> tuple[np.ndarray, np.ndarray]:
        """To deny a variable its best label lowers the bound by at least its belief's margin."""
        self._sweep(self.values, _BOUNDING, False)
        return self.labels, self.bound - self.margins

    def _sweep(self, values: np.ndarray, mode: int, backward: bool) -> None:
        outputs = self.labels, self.margins
        _sweep(self.factors, self.slots, values, *outputs, mode, backward, *self._scratch)


@kernel
def _sweep(
    factors: Factors,
    slots: np.ndarray,
    messages: np.ndarray,
    labels: np.ndarray,
    margins: np.ndarray,
    mode: int,
    backward: bool,
    sums: np.ndarray,
    heard: np.ndarray,
    belief: np.ndarray,
) -> None:
    sizes, starts, members, strides, owners, offsets, entries, pin_starts, pins = factors
    ahead = -6 if backward else 6
    for turn in range(len(sizes)):
        v = len(sizes) - 1 - turn if backward else turn
        size, first, degree = sizes[v], pin_starts[v], pin_starts[v + 1] - pin_starts[v]
        for label in range(size):
            belief[label] = 0.0
        lower, higher = 0, 0
        for i in range(degree):
            if 0 <= first + i + 3 * ahead < len(pins):  # Each fetch gives the next its address.
                pin = np.uint32(pins[np.uint64(first + i + 3 * ahead)])
                prefetch(owners, pin)
                prefetch(slots, pin)
                prefetch(members, pin)
                prefetch(strides, pin)
                pin = np.uint32(pins[np.uint64(first + i + 2 * ahead)])
                prefetch(starts, owners[pin])
                prefetch(offsets, owners[pin])
                prefetch(messages, slots[pin])
                pin = np.uint32(pins[np.uint64(first + i + ahead)])
                prefetch(entries, offsets[np.uint32(owners[pin])])

            # The best that this factor can do for each label of v, given its other messages.
            pin = pins[first + i]
            factor, stride, row = owners[pin], strides[pin], i * size
            begin, end, corner = starts[factor], starts[factor + 1], offsets[factor]
            least, most = v, v
            if end - begin == 2:
                other = begin + end - 1 - pin
                u, slot, step = members[other], slots[other], strides[other]
                least, most = min(u, v), max(u, v)
                for label in range(size):
                    best = -np.inf
                    for theirs in range(sizes[u]):
                        entry = entries[np.uint64(corner + label * stride + theirs * step)]
                        best = max(best, entry + messages[np.uint64(slot + theirs)])
                    heard[np.uint64(row + label)] = best
            else:
                sums[0], length = 0.0, 1
                for other in range(end - 1, begin - 1, -1):
                    if other != pin:
                        u = members[other]
                        least, most = min(least, u), max(most, u)
                        for theirs in range(sizes[u] - 1, -1, -1):
                            message = messages[slots[other] + theirs]
                            for place in range(length):
                                sums[np.uint64(theirs * length + place)] = sums[place] + message
                        length *= sizes[u]
                for label in range(size):
                    best, outer = -np.inf, 0
                    while outer < length:
                        place = corner + outer * size + label * stride
                        for inner in range(stride):
                            entry = entries[np.uint64(place + inner)]
                            best = max(best, entry + sums[np.uint64(outer + inner)])
                        outer += stride
                    heard[np.uint64(row + label)] = best
            lower, higher = lower + (least < v), higher + (most > v)
            heard_best = -np.inf
            for label in range(size):
                heard_best = max(heard_best, heard[np.uint64(row + label)])
            if heard_best > -np.inf:
                for label in range(size):
                    heard[np.uint64(row + label)] -= heard_best
            elif mode == _DECIDING:  # Earlier decisions broke this factor: let the others decide.
                continue
            for label in range(size):
                belief[label] += heard[np.uint64(row + label)]

        chosen, second = labels[v], -np.inf
        for label in range(size):
            if belief[label] > belief[chosen]:
                chosen = label
        for label in range(size):
            second = second if label == chosen else max(second, belief[label])
        labels[v], top = chosen, belief[chosen]
        margins[v] = top - second
        for i in range(degree):
            pin, share = pins[first + i], 1.0
            if mode == _BOUNDING:  # Only factors that reach further along this sweep get a share.
                share = 0.0
                for other in range(starts[owners[pin]], starts[owners[pin] + 1]):
                    if members[other] < v if backward else members[other] > v:
                        share = 1.0 / max(lower, higher)
            for label in range(size):
                slot = np.uint64(slots[pin] + label)
                if mode == _DECIDING:
                    message = 0.0 if label == chosen else -np.inf
                elif belief[label] == -np.inf:
                    message = -np.inf
                else:
                    message = share * (belief[label] - top) - heard[np.uint64(i * size + label)]
                    if mode == _MAX_PRODUCT:
                        message = max((1 - DAMPING) * message + DAMPING * messages[slot], _FLOOR)
                messages[slot] = message


@kernel
def _bound(factors: Factors, slots: np.ndarray, messages: np.ndarray, sums: np.ndarray) -> float:
    """Add the messages to the factors and take them from the variables; then sum the maxima."""
    sizes, starts, members, _, _, offsets, entries, pin_starts, pins = factors
    total, lost = 0.0, 0.0
    for factor in range(len(starts) - 1):
        sums[0], length = 0.0, 1
        for pin in range(starts[factor + 1] - 1, starts[factor] - 1, -1):
            for label in range(sizes[members[pin]] - 1, -1, -1):
                for place in range(length):
                    sums[label * length + place] = sums[place] + messages[slots[pin] + label]
            length *= sizes[members[pin]]
        best = -np.inf
        for place in range(length):
            best = max(best, entries[offsets[factor] + place] + sums[place])
        total += best
    for v in range(len(sizes)):
        best = -np.inf
        for label in range(sizes[v]):
            given = 0.0
            for i in range(pin_starts[v], pin_starts[v + 1]):
                given += messages[slots[pins[i]] + label]
            if given > -np.inf:
                best = max(best, -given)
        lost += best
    return total + lost
