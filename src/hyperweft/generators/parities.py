"""The model of Ke and Honorio: edges, noisy reports of their parities, and how many are needed."""

import math
from collections.abc import Iterable
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hyperweft.basics.checks import (
    RandomState,
    check_between,
    check_count,
    check_random_state,
)
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.observations import check_noise
from hyperweft.generators.limit import check_size

MAX_ESTIMATED_ORDER = 40
# The spectral start is reliable a little above its threshold.
SPECTRAL_MARGIN = 1.25


class NoisyParities(NamedTuple):
    """The first three are the arguments of `recover`; `labels` is the truth."""

    edges: np.ndarray | Hypergraph
    signs: np.ndarray
    hints: np.ndarray
    labels: np.ndarray


class ObservationsNeeded(NamedTuple):
    """Numbers of random edges. A problem needs both `exact` and `start`.

    Attributes:
        threshold: M*, below which no method gets every label right, as the vertices grow.
        exact: Enough for every label to be right, at this number of vertices, nine times in ten.
        start: Enough for belief propagation to start from the hints, or for the spectral start.
    """

    threshold: int
    exact: int
    start: int

    @property
    def enough(self) -> int:
        return max(self.exact, self.start)


def random_edges(
    n_vertices: int, order: int, n_edges: int, *, random_state: RandomState = 0
) -> np.ndarray:
    """A row of distinct members for each edge. Edges are drawn independently, and may repeat.

    Returns:
        An integer array with a row of `order` vertices for each edge.

    Example:
        >>> hw.generators.random_edges(100, 4, 30).shape
        (30, 4)
    """
    n, order = _check_shape(n_vertices, order)
    check_size(check_count("n_edges", n_edges) * order, "the edges")
    rng = check_random_state(random_state)
    edges = np.empty((n_edges, order), int)
    for j, top in enumerate(range(n - order, n)):  # Floyd's sampling without replacement.
        drawn = rng.integers(top + 1, size=n_edges)
        edges[:, j] = np.where((edges[:, :j] == drawn[:, None]).any(axis=1), top, drawn)
    edges.sort(axis=1)
    return edges


def complete_edges(n_vertices: int, order: int) -> np.ndarray:
    """Every set of `order` vertices.

    Returns:
        An integer array with a row of `order` vertices for each edge.

    Example:
        >>> hw.generators.complete_edges(3, 2).tolist()
        [[0, 1], [0, 2], [1, 2]]
    """
    n, order = _check_shape(n_vertices, order)
    check_size(math.comb(n, min(order, n - order, 64)) * order, "the complete hypergraph")
    members = chain.from_iterable(combinations(range(n), order))
    return np.fromiter(members, int, math.comb(n, order) * order).reshape(-1, order)


def regular_edges(
    n_vertices: int, order: int, degree: int, *, random_state: RandomState = 0
) -> np.ndarray:
    """Random edges, with each vertex in exactly `degree`: as many shuffles, cut into edges.

    Returns:
        An integer array with a row of `order` vertices for each edge.

    Example:
        >>> np.bincount(hw.generators.regular_edges(6, 3, 2).ravel()).tolist()
        [2, 2, 2, 2, 2, 2]
    """
    n, order = _check_shape(n_vertices, order)
    if n * check_count("degree", degree) % order:
        raise InputError(f"{n:,} vertices times degree {degree} is not a multiple of order {order}")
    check_size(n * degree, "the edges")
    rng = check_random_state(random_state)
    members = np.empty(n * degree, int)
    for first in range(0, len(members), n):
        # The edge that straddles two shuffles must not get a vertex from both.
        shuffle, begun = rng.permutation(n), members[first - first % order : first]
        fresh = np.flatnonzero(~np.isin(shuffle, begun))[: order - len(begun)]
        members[first : first + n] = np.append(shuffle[fresh], np.delete(shuffle, fresh))
    return np.sort(members.reshape(-1, order), axis=1)


def noisy_parities(
    edges: Hypergraph | Iterable[Iterable[Any]],
    edge_noise: float = 0.1,
    hint_noise: float = 0.2,
    *,
    hinted: float = 1.0,
    labels: ArrayLike | None = None,
    random_state: RandomState = 0,
) -> NoisyParities:
    """Each edge's product of labels, and a share `hinted` of the labels, flipped by chance.

    The vertices of a 2-D array of edges are 0, 1, 2, ... Labels are random unless given.

    Returns:
        A named tuple: `edges`, `signs` and `hints`, as `recover` takes them, and the true `labels`.

    Example:
        >>> hw.generators.noisy_parities([[0, 1], [1, 2]], 0, labels=[1, 1, -1]).signs.tolist()
        [1, -1]
    """
    check_noise("edge_noise", edge_noise, pure=True)
    check_noise("hint_noise", hint_noise, pure=True)
    _check_share(hinted)
    rng = check_random_state(random_state).spawn(1)[0]  # Edges may have come from the same seed.
    given = None if labels is None else np.asarray(labels)
    if isinstance(edges, np.ndarray) and edges.ndim == 2 and edges.dtype.kind == "i":
        if not edges.size or edges.min() < 0:
            raise InputError("an array of edges must hold vertices numbered from 0")
        n = max(int(edges.max()) + 1, 0 if given is None else given.size)
        check_size(n, "the labels")
    else:
        edges = edges if isinstance(edges, Hypergraph) else Hypergraph.from_edges(edges)
        n = edges.n_vertices
    truth = rng.choice([-1, 1], n) if given is None else given
    if truth.shape != (n,) or not np.isin(truth, (-1, 1)).all():
        raise InputError(f"labels must be +1 or -1 for each of the {n:,} vertices")

    minus = truth < 0
    counts = minus @ edges.incidence if isinstance(edges, Hypergraph) else minus[edges].sum(axis=1)
    signs = np.where((counts % 2 == 1) ^ (rng.random(len(counts)) < edge_noise), -1, 1)
    hints = np.where(minus ^ (rng.random(n) < hint_noise), -1, 1)
    hints[rng.permutation(n)[round(hinted * n) :]] = 0
    return NoisyParities(edges, signs, hints, truth.astype(int))


def observations_needed(
    n_vertices: int,
    order: int,
    edge_noise: float = 0.1,
    hint_noise: float | None = None,
    hinted: float = 1.0,
) -> ObservationsNeeded:
    """Estimate how many random edges `recover` needs, with hints for a share `hinted`, or none.

    Returns:
        A named tuple of numbers of edges: the `threshold` below which no method gets every label
        right, enough for an `exact` answer nine times in ten, and enough to `start`.

    Example:
        >>> hw.generators.observations_needed(1_000, 4, edge_noise=0.1).threshold
        4318
    """
    from scipy.optimize import brentq
    from scipy.stats import skellam

    n, order = _check_shape(n_vertices, order)
    check_between("order", order, 1, MAX_ESTIMATED_ORDER + 1)
    p = check_noise("edge_noise", edge_noise)
    q = 0.5 if hint_noise is None else check_noise("hint_noise", hint_noise, pure=True)
    _check_share(hinted)
    chances = np.array([hinted * (1 - q), hinted * q, 1 - hinted])  # A right hint, a wrong, none.
    p, q = max(p, 1e-12), max(q, 1e-12)
    gap = (math.sqrt(1 - p) - math.sqrt(p)) ** 2

    def surplus(degree: float) -> float:
        """Labels outvoted by their own edges and hint, if all others are known, less 0.1."""
        worth = math.log((1 - q) / q) / math.log((1 - p) / p)
        lead = skellam(degree * (1 - p), degree * p)
        beaten = [(lead.cdf(x - 1e-9) + lead.cdf(x + 1e-9)) / 2 for x in (-worth, worth, 0)]
        return n * float(chances @ beaten) + math.log(0.9)

    degree = brentq(surplus, 1e-3, (math.log(n) + 10) / gap) if surplus(1e-3) > 0 else 0
    start = min(_from_hints(n, order, p, q, chances), _from_nothing(n, order, edge_noise))
    counts = n * math.log(n) / (order * gap), n * degree / order, start
    return ObservationsNeeded(*map(math.ceil, counts))


def _from_hints(n: int, order: int, p: float, q: float, chances: np.ndarray) -> float:
    """By density evolution, with each vertex's evidence from its edges taken as Gaussian."""
    # Edges that give a mean half-log-odds in `fields` make beliefs match the truth by `overlaps`.
    fields, (nodes, weights) = np.geomspace(1e-6, 3, 200), np.polynomial.hermite_e.hermegauss(40)
    halves, hint = fields[:, None] + np.sqrt(fields)[:, None] * nodes, math.atanh(1 - 2 * q)
    means = np.tanh(halves[:, :, None] + [hint, -hint, 0]) @ chances
    overlaps = means @ weights / weights.sum()
    # The degree at which each field would sustain itself; the beliefs must get past them all.
    said = (1 - 2 * p) ** 2 * np.maximum(overlaps ** (order - 1), 1e-200)
    return n * float((fields / said).max()) / order if hint * (1 - chances[2]) else math.inf


def _from_nothing(n: int, order: int, p: float) -> float:
    """Where the signal on the hypervertex graph outgrows the noise; with no noise, full rank."""
    if p == 0:
        return n
    if order % 2 == 0:
        edges = math.comb(n, order // 2) / math.comb(order, order // 2)
    else:
        splits = order * math.comb(order - 1, order // 2)
        edges = math.exp(math.log(2 * n * math.comb(n, order - 1)) / 2) / splits
    return SPECTRAL_MARGIN * edges / (1 - 2 * p) ** 2


def _check_share(hinted: float) -> None:
    if not 0 <= hinted <= 1:
        raise InputError(f"hinted must be from 0 to 1, not {hinted!r}")


def _check_shape(n_vertices: int, order: int) -> tuple[int, int]:
    order = check_count("order", order)
    return check_count("n_vertices", n_vertices, order), order
