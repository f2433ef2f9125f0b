"""Directions, weights on pins and roles, each seen as plain edges that one search can explain."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.choice import backend_for
from hyperweft.backends.jit import lean_kernel, prefetch
from hyperweft.backends.row_ranges import over_rows, shards_of
from hyperweft.basics.chunks import extremes
from hyperweft.basics.threads import in_parallel
from hyperweft.clustering.communities.kernels import AHEAD
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.patterns import mapped, remade, rows_of, stacked
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins, read_only

# A vertex's usual weight is shrunk towards the mean of all by this many pins.
PRIOR_PINS = 2
MOST_PATHS = 3
EVEN = 0.8


class View(NamedTuple):
    """`by_chance` draws its like without structure. An observation is in `repeats` edges."""

    name: str
    network: Network
    by_chance: Callable[[], Network]
    repeats: int = 1


def of_members(network: Network, rng: np.random.Generator, name: str = "members") -> View:
    return View(name, network, lambda: network.shuffled(rng))


def of_even_weights(members: Network) -> Network | None:
    """With each light edge as a whole observation, if that would add much."""
    even = np.maximum(members.weights, members.weights > 0)
    if members.weights.sum() >= EVEN * even.sum():
        return None
    return Network(members.pins, even, members.edge_layers)


def of_attributes(
    hypergraph: Hypergraph, members: Network, rng: np.random.Generator
) -> Iterator[View]:
    """What the weights and directions of pins add to who is in each edge."""
    attributes, edges = hypergraph.pin_attributes, hypergraph.pins.by_edge
    if "weight" in attributes and np.subtract(*extremes(attributes["weight"])) < 0:
        yield of_members(
            _by_weight(edges, attributes["weight"], hypergraph.weights), rng, "weights"
        )
    if hypergraph.is_directed:

        def ends(end: str) -> Pattern:
            def remake(piece: Pattern, rows: slice, pins: slice) -> Pattern:
                counted = np.repeat(members.weights[rows] > 0, piece.lengths)
                return piece.keeping(attributes[end][pins] & counted)

            return remade(edges, remake)

        def flows(tails: Pattern, heads: Pattern) -> Network:
            return _neighbourhoods(stacked([_links(tails, heads, rng), _links(heads, tails, rng)]))

        def by_chance() -> Network:
            return flows(_dealt_again(ends("tail"), rng), _dealt_again(ends("head"), rng))

        yield View("directions", flows(ends("tail"), ends("head")), by_chance, 2)


def of_roles(members: Network, rng: np.random.Generator) -> View:
    """Vertices of one role never meet, but they have the same kinds of neighbour.

    Links are paths through each edge's members in random orders, so they grow as pins do.
    """
    edges = members.pins.by_edge.take(np.flatnonzero(members.weights))
    walks = (edges.lengths // 2).clip(max=MOST_PATHS)

    def paths(edges: Pattern) -> Network:
        edges = edges.take(np.repeat(np.arange(edges.n_rows), walks))
        of_pins = np.repeat(np.arange(edges.n_rows), edges.lengths)
        path = edges.indices[np.argsort(of_pins + rng.random(len(of_pins)) / 2, kind="stable")]
        steps = np.flatnonzero(of_pins[1:] == of_pins[:-1])
        pairs, n = (path[steps], path[steps + 1]), edges.n_columns
        links = sp.csr_array((np.ones(len(steps), bool), pairs), (n, n))
        return _neighbourhoods(Pattern.of_matrix(sp.csr_array(links + links.T).sorted_indices()))

    return View("roles", paths(edges), lambda: paths(_dealt_again(edges, rng)), 2)


def are_roles(members: Network, labels: np.ndarray) -> bool:
    """Whether members of a cluster meet less than by chance. Communities share neighbours too."""
    couplings = members.weights / (members.pins.edge_sizes - 1).clip(min=1)
    leaving = members.backend.cuts(labels, labels.max() + 1, couplings).sum()
    shares = np.bincount(labels, members.appeal[:, 0])
    return bool(leaving / members.degrees.sum(dtype=float) > 1 - np.square(shares).sum())


def _by_weight(edges: Pattern, of_pins: np.ndarray, of_edges: np.ndarray) -> Network:
    halves = _halves(edges, of_pins)
    kept = halves.lengths > 1
    halves = rows_of(halves, kept)
    return Network.of(Pins(by_edge=halves), of_edges[np.flatnonzero(kept) // 2])


def _halves(edges: Pattern, weights: np.ndarray) -> Pattern:
    """Of each edge, the members that weigh more in it than they usually do, and the others."""
    n = edges.n_columns

    def add(rows: tuple[int, int]) -> np.ndarray:
        pins, sums = slice(*edges.starts[list(rows)]), np.zeros((n, 2), np.float32)
        _add_by_vertex(edges.indices[pins], weights[pins], 1 / most, sums)
        return sums

    most = float(extremes(weights)[1])
    totals, counts = np.sum(in_parallel(add, shards_of(edges, 4)), axis=0).T
    mean = totals.sum(dtype=float) / len(weights)
    usual = most * ((totals + PRIOR_PINS * mean) / (counts + PRIOR_PINS))
    starts, indices = (
        np.zeros(2 * edges.n_rows + 1, edges.starts.dtype),
        np.empty_like(edges.indices),
    )
    over_rows(_halve, edges, weights, usual, starts, indices)
    return Pattern(read_only(starts), read_only(indices), n)


@lean_kernel
def _add_by_vertex(members: np.ndarray, weights: np.ndarray, unit: float, sums: np.ndarray) -> None:
    for pin in range(len(members)):
        prefetch(sums, members[min(pin + AHEAD, len(members) - 1)])
        sums[members[pin], 0] += unit * weights[pin]
        sums[members[pin], 1] += 1


@lean_kernel
def _halve(
    starts: np.ndarray,
    members: np.ndarray,
    first: int,
    stop: int,
    weights: np.ndarray,
    usual: np.ndarray,
    halves: np.ndarray,
    reordered: np.ndarray,
) -> None:
    for edge in range(first, stop):
        pins, mean = range(starts[edge], starts[edge + 1]), 0.0
        for pin in pins:
            prefetch(usual, members[min(pin + AHEAD, len(members) - 1)])
            mean += weights[pin] - usual[members[pin]]
        mean, above = mean / (starts[edge + 1] - starts[edge]), starts[edge]
        below = above
        for pin in pins:
            below += weights[pin] - usual[members[pin]] > mean
        halves[2 * edge + 1], halves[2 * edge + 2] = below, starts[edge + 1]
        for pin in pins:
            is_above = np.int64(weights[pin] - usual[members[pin]] > mean)
            reordered[below + (above - below) * is_above] = members[pin]
            above, below = above + is_above, below + 1 - is_above


def _dealt_again(edges: Pattern, rng: np.random.Generator) -> Pattern:
    return Pattern.of_rows(edges.starts, rng.permutation(edges.indices), edges.n_columns)


def _links(sources: Pattern, targets: Pattern, rng: np.random.Generator) -> Pattern:
    """For each vertex, a random target from each of the edges that it is a source of."""
    seed, pins = int(rng.integers(2**63)), Pins(by_edge=sources)
    backend_for(pins)  # It may bring a faster way to transpose.
    members = np.append(targets.indices, np.int32(-1))

    def drawn(edges: np.ndarray, first: int) -> np.ndarray:
        starts, stops = targets.starts.take(edges), targets.starts[1:].take(edges)
        places = np.random.default_rng([seed, first]).random(len(edges)) * (stops - starts)
        return members.take(np.where(stops > starts, starts + places.astype(starts.dtype), -1))

    return mapped(pins.by_vertex, drawn, sources.n_columns)


def _neighbourhoods(links: Pattern) -> Network:
    """An edge for each row. Equal rows are different vertices' neighbours, so each counts."""
    counted = (links.lengths > 1).astype(np.float32)
    return Network(Pins(by_edge=links), counted, np.zeros(links.n_rows, np.int8))
