"""Simulated annealing in runs of growing length, each finished and merged by large exact moves."""

import math
from itertools import count

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel
from hyperweft.core.pins import read_only
from hyperweft.inference.backtracking import repair
from hyperweft.inference.factors import Factors, running_total
from hyperweft.inference.moves import fuse, relabel
from hyperweft.inference.search import Search

WORK = 10**8
FEWEST_SWEEPS, MOST_SWEEPS = 64, 16_384
# Not the number of threads, on which the result must not depend.
RUNS_AT_ONCE = 2

# Quantiles of the exponential distribution: a step is taken if it loses less than T times one.
_ALLOWANCES = -np.log((np.arange(2**14) + 0.5) / 2**14)


def search_locally(search: Search) -> None:
    """Do a fixed amount of work."""
    sweeps = int(np.clip(WORK // _sweep_cost(search.factors), FEWEST_SWEEPS, MOST_SWEEPS))
    lengths = [sweeps >> halvings for halvings in range(7, 0, -1) if sweeps >> halvings >= 32]
    annealer = _Annealer(search)
    for turn, length in enumerate(lengths):
        report("searching", sum(lengths[:turn]) / sum(lengths))
        if not search.over:
            annealer.round(length)


def search_until_deadline(search: Search) -> None:
    """Use up the time that the user allowed, if there is a limit."""
    allowed, annealer = search.seconds_left, _Annealer(search)
    for turn in count():
        if search.over or allowed == math.inf:
            break
        report("searching", 1 - search.seconds_left / allowed)
        annealer.round(FEWEST_SWEEPS << min(turn // 2, 14))


def _sweep_cost(factors: Factors) -> int:
    return int(np.diff(factors.starts)[factors.owners] @ factors.sizes[factors.members].astype(int))


class _Annealer:
    def __init__(self, search: Search) -> None:
        self.search, self.factors = search, _softened(search.factors)
        self.slots = running_total(self.factors.sizes)
        self.batch = max(1, 10**7 // _sweep_cost(self.factors))

        # The temperatures come from what it costs to step away from a local optimum.
        labels = search.labels.copy()
        scores = self._cool(labels, np.zeros(4), search.rng)
        search.offer(labels)
        here = self.slots[:-1] + labels
        own, scores[here] = scores[here], -np.inf
        costs = own - np.maximum.reduceat(scores, self.slots[:-1])
        costs = costs[costs > 1e-9 * np.abs(own)]
        if not len(costs):
            costs = self.factors.spreads()
        self.hot = max(0.3 * np.quantile(costs, 0.75), 1e-300)
        self.cold = max(0.1 * np.quantile(costs, 0.15), 1e-4 * self.hot)

    def round(self, sweeps: int) -> None:
        search = self.search

        def run(job: tuple[float, np.random.Generator]) -> np.ndarray:
            hot, rng = job
            labels = search.labels.copy()
            # Evenly spaced square roots: most of the time goes where the large choices are made.
            self._cool(labels, np.linspace(hot**0.5, self.cold**0.5, sweeps) ** 2, rng)
            if search.seconds_left > 0:
                relabel(self.factors, labels, np.arange(len(labels)), rng)
            self._cool(labels, np.zeros(2), rng)
            return labels

        # One run forgets the best labels so far; the other only shakes them.
        heats = np.linspace(self.hot, max(0.4 * self.hot, self.cold), RUNS_AT_ONCE)
        for labels in in_parallel(run, zip(heats, search.rng.spawn(RUNS_AT_ONCE), strict=True)):
            if search.factors.score(labels) == -np.inf and repair(search, labels, effort=0.01):
                relabel(search.factors, labels, np.arange(len(labels)), search.rng)
            fuse(search, labels)
        search.sweeps += RUNS_AT_ONCE * sweeps

    def _cool(
        self, labels: np.ndarray, temperatures: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Sweep once at each temperature. Returns each label's score, given the other variables."""
        picked = self.factors.picked(labels)
        scores = _label_scores(self.factors, self.slots, labels, picked)
        for first in range(0, len(temperatures), self.batch):
            batch, seed = temperatures[first : first + self.batch], rng.integers(2**63)
            _anneal(self.factors, self.slots, labels, picked, scores, batch, _ALLOWANCES, seed)
            if self.search.seconds_left <= 0:
                break
        return scores


def _softened(factors: Factors) -> Factors:
    """Let a constraint be broken, for more than any one of its variables can gain by it."""
    forbidden = factors.entries == -np.inf
    if not forbidden.any():
        return factors
    spreads = factors.spreads()
    gains = np.bincount(factors.members, spreads[factors.owners])
    fines = np.maximum.reduceat(gains[factors.members], factors.starts[:-1])
    floors = factors.maxima() - spreads - 1.5 * np.maximum(fines, gains.mean() or 1.0)
    entries = np.where(forbidden, np.repeat(floors, np.diff(factors.offsets)), factors.entries)
    return factors._replace(entries=read_only(entries))


@kernel
def _label_scores(
    factors: Factors, slots: np.ndarray, labels: np.ndarray, picked: np.ndarray
) -> np.ndarray:
    scores = np.zeros(slots[-1])
    for pin in range(len(factors.members)):
        v, stride = factors.members[pin], factors.strides[pin]
        corner = picked[factors.owners[pin]] - labels[v] * stride
        for label in range(factors.sizes[v]):
            scores[slots[v] + label] += factors.entries[corner + label * stride]
    return scores


@kernel
def _anneal(
    factors: Factors,
    slots: np.ndarray,
    labels: np.ndarray,
    picked: np.ndarray,
    scores: np.ndarray,
    temperatures: np.ndarray,
    allowances: np.ndarray,
    seed: int,
) -> None:
    """Metropolis steps. `scores` are kept up to date, so a step that is refused reads no table."""
    sizes, starts, members, strides, owners, _, entries, pin_starts, pins = factors
    state = np.uint64(seed)
    for temperature in temperatures:
        for v in range(len(sizes)):
            old = new = labels[v]
            for shift in range(1, sizes[v]):
                label = old + shift if old + shift < sizes[v] else old + shift - sizes[v]
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                loss = scores[np.uint64(slots[v] + new)] - scores[np.uint64(slots[v] + label)]
                # Ties that always moved would march in step with the sweep, and never settle.
                moves = loss != 0 or state & np.uint64(3 << 40) != 0
                if loss < temperature * allowances[state >> np.uint64(50)] and moves:
                    new = label
            if new == old:
                continue
            labels[v] = new
            for i in range(pin_starts[v], pin_starts[v + 1]):
                pin = np.uint32(pins[i])
                factor, jump = np.uint32(owners[pin]), (new - old) * strides[pin]
                for other in range(np.uint32(starts[factor]), np.uint32(starts[factor + 1])):
                    if other != pin:
                        u, stride = np.uint32(members[other]), strides[other]
                        place, slot = picked[factor] - labels[u] * stride, slots[u]
                        for label in range(sizes[u]):
                            change = entries[np.uint64(place + jump)] - entries[np.uint64(place)]
                            scores[np.uint64(slot + label)] += change
                            place += stride
                picked[factor] += jump
