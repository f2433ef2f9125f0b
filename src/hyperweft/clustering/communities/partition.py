"""A division of a network's vertices, which moves and merges change in place."""

import operator
import threading
from functools import partial, reduce

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln

from hyperweft.backends.row_ranges import shards_of
from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.basics.chunks import group_totals, rowwise
from hyperweft.basics.threads import in_parallel, slices, thread_count
from hyperweft.clustering.communities import kernels
from hyperweft.clustering.communities.level import SHORT_LIST
from hyperweft.clustering.communities.network import EXACT, KINDS, Network
from hyperweft.clustering.memberships import memberships_of
from hyperweft.models import dirichlet_multinomial as model

# Past so many pins, vertices choose in batches, each on all threads, and move after each batch.
THREADED = 300_000
# Past so many, a search repeats less.
LARGE = 1_000_000
BATCHES, PINS_A_TASK = 31, 4_000
PIECES = 32
PINS_FOR_PULLS = 6_000

Marginals = tuple[np.ndarray, np.ndarray]
NO_MARGINALS = np.zeros((0, 0), np.int32), np.zeros((0, 0), np.float32)


class Partition:
    """`assign` gives it clusters. What it does depends on `rng`, and never on the threads.

    Attributes:
        saving: The model's saving, as of the last `assign` or `refit`.
    """

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self.network, self.rng = network, rng
        self.is_large, self._threaded = network.pins.count > LARGE, network.pins.count > THREADED
        self._cohesion = np.ones(len(network.layers), np.float32)
        # The edges that do not count share the empty record in row 0.
        pins, own = network.pins, (network.pins.edge_sizes, network.weights)
        lengths = rowwise(lambda size, w: (1 + size.clip(max=kernels.LONGEST)) * (w > 0), *own)
        total = 1 + int(lengths.sum())
        ends = np.cumsum(lengths, dtype=np.uint32 if total < 2**32 else np.uint64)
        self._headers = rowwise(lambda a, b: (a + 1 - b.astype(a.dtype)) * (b > 0), ends, lengths)
        rows = np.zeros((total, 2), np.int32)
        places = rowwise(self._headers.take, pins.by_vertex.indices)
        self._records = kernels.Records(rows, rows.view(np.float32), pins.by_vertex.starts, places)
        order = np.arange(network.n, dtype=np.int32)
        if self._threaded:
            tasks = min(pins.count // (BATCHES * PINS_A_TASK) + 1, 2 * thread_count())
            batches = (order[first::BATCHES].copy() for first in range(BATCHES))
            self._batches = [np.array_split(each, tasks) for each in batches]
        else:
            self._batches = [[rng.permutation(order)]]
        self._local = threading.local()

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def concentrations(self) -> np.ndarray:
        return 1 / self._cohesion.astype(float)

    def assign(self, labels: np.ndarray, concentration: float | None = None) -> None:
        """Take these clusters, less the empty ones. Fit α and the sizes, unless α is given."""
        network, sizes = self.network, group_totals(labels)
        self.labels = rowwise((np.cumsum(sizes > 0, dtype=np.int32) - 1).take, labels)
        self.sizes = sizes[sizes > 0].astype(np.int32)
        self._shares = self._totals(network.appeal) + np.float32(1e-12)
        if concentration is not None:
            self._cohesion = np.full_like(self._cohesion, 1 / concentration)
        edges, own = network.pins.by_edge, (network.weights, network.kinds, self._headers)

        def survey(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
            histograms = np.zeros(len(network.layers) * 4 * kernels.BINS)
            sums = histograms, np.zeros((*self._shares.shape, 2), np.float32)
            inside = np.zeros((self.k, 2), np.float32)
            kernels.survey(edges.starts, edges.indices, *rows, own, *self._state, inside, *sums)
            return sums

        # Each piece has sums of its own for every cluster.
        pieces = min(network.pins.count // self.k, PIECES) if self._threaded else 1
        parts = zip(*in_parallel(survey, shards_of(edges, pieces)), strict=True)
        histograms, self._copies = (reduce(operator.iadd, each) for each in parts)
        fitted, gain = model.fit_concentrations(
            histograms.reshape(-1, 2, kernels.BINS, 2), network.layers
        )
        self.saving = gain - model.label_cost(self.sizes) if self.k > 1 else 0.0
        self._surveyed_at, self._even = self._cohesion, concentration is not None
        if concentration is None:
            self._cohesion = (1 / fitted).astype(np.float32)
        self._pulls = np.repeat(self._cohesion[:, None], kernels.PULLS, axis=1)

    def refit(self) -> None:
        self.assign(self.labels)

    def free_pulls(self) -> None:
        """Until the next fit, let each count of members in a small edge have a pull of its own."""
        network, edges = self.network, self.network.pins.by_edge
        step = 1 + len(network.weights) // 100_000
        kinds = np.where(network.weights[::step] > 0, network.kinds[::step], -1)

        def fit(kind: int) -> None:
            layer, size = kind // KINDS, kind % KINDS + 2
            chosen = step * np.flatnonzero(kinds == kind)
            chosen = chosen[:: 1 + len(chosen) * size // PINS_FOR_PULLS]
            if size > 2 and len(chosen):
                members = edges.indices[edges.starts[chosen, None] + np.arange(size)]
                labels = self.labels[members]
                terms = network.appeal[members, layer], self._shares[labels, layer]
                alpha = self.concentrations[kind]
                pulls = model.fit_pulls(labels, *terms, network.weights[chosen], alpha)
                self._pulls[kind, 1:size] = pulls / np.arange(1, size)

        in_parallel(fit, np.unique(network.census[0][network.census[1] <= EXACT])[::-1])

    def sweep(self, draw: bool, least: int = 1, marginals: Marginals = NO_MARGINALS) -> float:
        """Let each vertex draw a cluster, or take the likeliest. Returns the share that moved.

        Clusters may empty until `least` are left.
        """
        fields = (2 * self._expected_copies(self._cohesion)).astype(np.float32)
        spare = np.array([np.count_nonzero(self.sizes) - least])
        rule = int(self.rng.integers(2**62)), draw, self._even, not self._threaded, spare

        def choose(vertices: np.ndarray) -> tuple[np.ndarray, int]:
            moves = np.empty((len(vertices), 3), np.int32)
            terms = (self._pulls, fields), rule, moves, marginals
            count, doubt = kernels.choose(vertices, *self._state, *terms)
            return moves[:count], doubt

        moved, self._doubt = 0, 0
        for batch in self._batches:
            parts, doubts = zip(*in_parallel(choose, batch), strict=True)
            moved += self._move(np.concatenate(parts), spare) if self._threaded else len(parts[0])
            self._doubt += sum(doubts)
        return moved / self.network.n

    def _move(self, moves: np.ndarray, spare: np.ndarray) -> int:
        moves = moves[: kernels.admit(moves, self._state[1], spare)]
        recount = partial(kernels.recount, moves, self._records)
        parts = slices(len(self._records.rows), min(thread_count(), 1 + len(moves) // 500))
        in_parallel(lambda rows: recount(rows.start, rows.stop), parts)
        return len(moves)

    def settle(self, least: int = 1) -> float:
        """Take the likeliest labels, and refit. Returns −log of their probability, one by one."""
        self.sweep(False, least)
        self.refit()
        return self._doubt / kernels.NAT

    def memberships(self, sweeps: int, fixed: bool) -> tuple[sp.csr_array, float]:
        """Each vertex's probabilities over sweeps of Gibbs sampling, and the share that moves."""
        shape = self.network.n, min(self.k, SHORT_LIST)
        best, masses = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        moved = np.mean(
            [self.sweep(True, self.k if fixed else 1, (best, masses)) for _ in range(sweeps)]
        )
        unlisted = np.flatnonzero(best[:, 0] < 0)
        best[unlisted, 0], masses[unlisted, 0] = self.labels[unlisted], 1
        return memberships_of(masses, self.k, best), float(moved)

    def partners(self) -> tuple[np.ndarray, np.ndarray]:
        """For each cluster, the best one to merge with, and the nats that the edges would save."""
        if np.abs(np.log(self._surveyed_at / self._cohesion)).max() > 0.5:
            self.refit()
        first, second = self._copies[..., 0], self._copies[..., 1]
        chances = (second / (first + 1e-20)).clip(1e-4, 1 - 1e-6)
        repeats = self._totals(np.square(self.network.appeal)) / self._shares
        blocked = self._expected_copies(self._surveyed_at) * repeats
        losses = np.stack([first / chances, chances, blocked], axis=-1).astype(np.float32)
        members = class_matrix(self.labels, self.k).tocsc()
        found, gains = np.empty(self.k, np.int32), np.empty(self.k)
        order = members.indices.astype(np.int32), members.indptr.astype(np.int64)
        in_parallel(
            lambda part: kernels.partners(
                part.start, part.stop, order, *self._state, losses, found, gains
            ),
            slices(self.k, 4 * thread_count() if self._threaded else 1),
        )
        # A cluster that touches no other can only join the next in size.
        by_size, lonely = np.argsort(self.sizes, kind="stable"), np.isinf(gains)
        neighbours = np.empty_like(found)
        neighbours[by_size] = np.append(by_size[1:], by_size[-2:-1])
        found[lonely] = others = neighbours[lonely]
        parts = self._shares[others] / (self._shares[lonely] + self._shares[others])
        gains[lonely] = sum(
            (each[..., 0] * np.log1p(-each[..., 1] * lost) - each[..., 2] * lost).sum(axis=1)
            for each, lost in ((losses[lonely], parts), (losses[others], 1 - parts))
        )
        return found, gains

    def label_gains(self, partners: np.ndarray) -> np.ndarray:
        """The nats by which each merge would shorten the labels."""
        ours, theirs = self.sizes + 1.0, self.sizes[partners] + 1.0
        joined = gammaln(ours + theirs - 1) - gammaln(ours) - gammaln(theirs)
        return joined + np.log((self.network.n + self.k) / self.k**2).clip(min=0)

    def merged(self, partners: np.ndarray, clusters: np.ndarray, most: int) -> np.ndarray:
        """The labels once up to `most` of `clusters`, in order, have joined their partners."""
        targets = np.full(self.k, -1, np.int32)
        kernels.pair_off(clusters, partners, self.sizes, most, targets)
        return np.where(targets < 0, np.arange(self.k, dtype=np.int32), targets)[self.labels]

    @property
    def _state(self) -> tuple[kernels.Records, kernels.Clusters, kernels.Tally]:
        """What the kernels work on. Each thread has a tally of its own."""
        if not hasattr(self._local, "tally"):
            self._local.tally = kernels.Tally.of(self.network.n)
        own = self.network.appeal, self.network.layers, self._cohesion
        clusters = kernels.Clusters(self.labels, self.sizes, self._shares, *own)
        return self._records, clusters, self._local.tally

    def _totals(self, values: np.ndarray) -> np.ndarray:
        totals = [np.bincount(self.labels, each, self.k) for each in values.T]
        return np.column_stack(totals).astype(np.float32)

    def _expected_copies(self, cohesion: np.ndarray) -> np.ndarray:
        """By layer."""
        (kinds, sizes, weights), layers = self.network.census, self.network.layers
        copies = model.expected_copies(sizes, 1 / cohesion[kinds].astype(float))
        return np.bincount(layers[kinds], weights * copies, layers[-1] + 1)
