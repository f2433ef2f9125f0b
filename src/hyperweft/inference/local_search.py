"""Simulated annealing in runs of growing length, each finished and merged by large exact moves."""

import time

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel
from hyperweft.core.pins import read_only
from hyperweft.inference.backtracking import repair
from hyperweft.inference.factors import Factors, running_total
from hyperweft.inference.moves import fuse, relabel
from hyperweft.inference.pruning import close_gap
from hyperweft.inference.search import Search

WORK = 4 * 10**8
FEWEST_SWEEPS, MOST_SWEEPS = 128, 32_768
# Not the number of threads, on which the result must not depend.
RUNS_AT_ONCE = 2

_NOBODY, _EVERYBODY = -1, -2
# Quantiles of the exponential distribution: a step is taken if it loses less than T times one.
_ALLOWANCES = -np.log((np.arange(2**14) + 0.5) / 2**14)


def search_locally(search: Search) -> None:
    """Do a fixed amount of work."""
    sweeps = int(np.clip(WORK // _sweep_cost(search.factors), FEWEST_SWEEPS, MOST_SWEEPS))
    lengths = [sweeps >> halvings for halvings in range(9, 0, -1) if sweeps >> halvings >= 64]
    annealer = _Annealer(search)
    for turn, length in enumerate(lengths):
        report("searching", sum(lengths[:turn]) / sum(lengths))
        if not search.over:
            annealer.round(length)
    close_gap(search)


def search_until_deadline(search: Search) -> None:
    """Use up the time that the user allowed, in runs short enough to finish."""
    allowed, annealer, sweeps = search.seconds_left, _Annealer(search), float(FEWEST_SWEEPS)
    while not search.over:
        report("searching", 1 - search.seconds_left / allowed)
        start = time.perf_counter()
        annealer.round(int(sweeps))
        growth = min(1.5, 0.9 * search.seconds_left / (time.perf_counter() - start))
        sweeps = min(max(sweeps * growth, 16), 2**22)


def _sweep_cost(factors: Factors) -> int:
    return int(np.diff(factors.starts)[factors.owners] @ factors.sizes[factors.members].astype(int))


class _Annealer:
    """Anneals a copy of the model in which a hard constraint can be broken for a fine."""

    def __init__(self, search: Search) -> None:
        self.search, self.slots = search, running_total(search.factors.sizes)
        self.batch = max(1, 10**7 // _sweep_cost(search.factors))
        self.soft, self.fines = _softened(search.factors)

        # The temperatures come from what it costs to step away from a local optimum.
        labels = search.labels.copy()
        scores = self._cool(self.soft, labels, np.zeros(4), search.rng)
        search.offer(labels)
        here = self.slots[:-1] + labels
        own, scores[here] = scores[here], -np.inf
        costs = own - np.maximum.reduceat(scores, self.slots[:-1])
        costs = costs[costs > 1e-13 * np.abs(own)]
        if not len(costs):
            costs = self.soft.spreads()
        self.hot = 0.2 * np.quantile(costs, 0.75)
        if self.soft is not search.factors:  # Hot enough to cross the constraints, too.
            self.hot = max(self.hot, 0.6 * np.median(self.fines[search.factors.hard()]))
        self.cold = max(0.08 * np.quantile(costs, 0.15), 1e-4 * self.hot)

    def round(self, sweeps: int) -> None:
        search = self.search
        # One run forgets the best labels so far; the other only shakes them.
        heats = np.linspace(self.hot, 0.5 * self.hot, RUNS_AT_ONCE)
        jobs = zip(heats, search.rng.spawn(RUNS_AT_ONCE), strict=True)
        for labels in in_parallel(lambda job: self._run(sweeps, *job), jobs):
            if search.factors.score(labels) == -np.inf and repair(search, labels, effort=0.01):
                relabel(search.factors, labels, np.arange(len(labels)), search.rng)
            fuse(search, labels)
        search.sweeps += RUNS_AT_ONCE * sweeps

    def _run(self, sweeps: int, hot: float, rng: np.random.Generator) -> np.ndarray:
        labels, true, soft = self.search.labels.copy(), self.search.factors, self.soft
        # Evenly spaced square roots: most of the time goes where the large choices are made.
        temperatures = np.linspace(hot**0.5, self.cold**0.5, sweeps) ** 2
        self._cool(soft, labels, np.append(temperatures, [0, 0]), rng)
        # Low fines let the search move. Raise just those that it goes on paying.
        for _ in range(min(sweeps // 4, 1000)):
            picked = soft.picked(labels)
            broken = np.flatnonzero(true.entries[picked] == -np.inf)
            if not len(broken) or self.search.seconds_left <= 0:
                break
            entries = soft.entries.copy()
            entries[picked[broken]] -= self.fines[broken]
            soft = soft._replace(entries=read_only(entries))
            self._cool(soft, labels, np.array([self.cold, self.cold, 0]), rng)
        if self.search.seconds_left > 0:
            tables = true if true.score(labels) > -np.inf else soft
            relabel(tables, labels, np.arange(len(labels)), rng)
        return labels

    def _cool(
        self, soft: Factors, labels: np.ndarray, temperatures: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Sweep once at each temperature. Returns each label's score, given the other variables."""
        picked = soft.picked(labels)
        scores, *links = _prepare(soft, self.slots, labels, picked)
        state = self.slots, labels, picked, scores, *links
        for first in range(0, len(temperatures), self.batch):
            batch, seed = temperatures[first : first + self.batch], rng.integers(2**63)
            _anneal(soft, *state, batch, _ALLOWANCES, seed)
            if self.search.seconds_left <= 0:
                break
        return scores


def _softened(factors: Factors) -> tuple[Factors, np.ndarray]:
    """Finite tables, and each factor's fine: as much as one of its variables can gain."""
    spreads = factors.spreads()
    gains = np.bincount(factors.members, spreads[factors.owners])
    fines = np.maximum.reduceat(gains[factors.members], factors.starts[:-1])
    fines = np.maximum(fines, gains.mean() or 1.0)
    if (forbidden := factors.entries == -np.inf).any():
        floors = np.repeat(factors.maxima() - spreads - fines, np.diff(factors.offsets))
        factors = factors._replace(entries=read_only(np.where(forbidden, floors, factors.entries)))
    return factors, fines


@kernel
def _prepare(
    factors: Factors, slots: np.ndarray, labels: np.ndarray, picked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each label's score; and for each of `pins`, whose scores a change of its label alters.

    Between two binary variables, a flip of one only adds a constant, the coupling, to the lead of
    the other's label 1. The target is the slot of that label.
    """
    sizes, starts, members, strides, owners, offsets, entries, _, pins = factors
    scores = np.zeros(slots[-1])
    targets, couplings = np.empty(len(pins), np.int32), np.empty(len(pins))
    for i, pin in enumerate(pins):
        v, factor, stride = members[pin], owners[pin], strides[pin]
        corner = picked[factor] - labels[v] * stride
        for label in range(sizes[v]):
            scores[slots[v] + label] += entries[corner + label * stride]
        order, first = starts[factor + 1] - starts[factor], offsets[factor]
        targets[i], couplings[i] = _NOBODY if order == 1 else _EVERYBODY, 0.0
        if order == 2 and offsets[factor + 1] - first == 4:
            targets[i] = slots[members[2 * starts[factor] + 1 - pin]] + 1
            couplings[i] = entries[first] - entries[first + 1] - entries[first + 2]
            couplings[i] += entries[first + 3]
    return scores, targets, couplings


@kernel
def _anneal(
    factors: Factors,
    slots: np.ndarray,
    labels: np.ndarray,
    picked: np.ndarray,
    scores: np.ndarray,
    targets: np.ndarray,
    couplings: np.ndarray,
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
            for i in range(np.uint32(pin_starts[v]), np.uint32(pin_starts[v + 1])):
                if targets[i] >= 0:
                    scores[np.uint32(targets[i])] += (new - old) * couplings[i]
                if targets[i] != _EVERYBODY:
                    continue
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
