"""Directions, weights on pins and roles, each seen as plain edges that one search can explain."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.clustering.communities.network import Network
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins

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
    if "weight" in attributes and np.ptp(attributes["weight"]) > 0:
        halves = Pins(by_edge=_halves(edges, attributes["weight"]))
        yield of_members(Network.of(halves, np.tile(hypergraph.weights, 2)), rng, "weights")
    if hypergraph.is_directed:
        counted = np.repeat(members.weights > 0, edges.lengths)
        tails, heads = (_part(edges, attributes[end] & counted) for end in ("tail", "head"))

        def flows(tails: Pattern, heads: Pattern) -> Network:
            links = _links(tails, heads, rng)
            if tails.lengths.max() > 1 or heads.lengths.max() > 1:
                links = links + _links(heads, tails, rng).T
            return _neighbourhoods(sp.vstack([links, links.T], format="csr"))

        def by_chance() -> Network:
            return flows(_dealt_again(tails, rng), _dealt_again(heads, rng))

        yield View("directions", flows(tails, heads), by_chance, 2)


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
        links = _matrix(path[steps], path[steps + 1], edges.n_columns)
        return _neighbourhoods(links + links.T)

    return View("roles", paths(edges), lambda: paths(_dealt_again(edges, rng)), 2)


def are_roles(members: Network, labels: np.ndarray) -> bool:
    """Whether members of a cluster meet less than by chance. Communities share neighbours too."""
    couplings = members.weights / (members.pins.edge_sizes - 1).clip(min=1)
    leaving = members.backend.cuts(labels, labels.max() + 1, couplings).sum()
    shares = np.bincount(labels, members.appeal[:, 0])
    return bool(leaving / members.degrees.sum(dtype=float) > 1 - np.square(shares).sum())


def _halves(edges: Pattern, weights: np.ndarray) -> Pattern:
    """Each edge's members that weigh more in it than they usually do, and then its others."""
    excess = weights - weights.mean()
    counts = np.bincount(edges.indices, minlength=edges.n_columns) + PRIOR_PINS
    excess -= (np.bincount(edges.indices, excess, edges.n_columns) / counts)[edges.indices]
    totals = sp.csr_array((excess, edges.indices, edges.starts)).sum(axis=1)
    above = excess > np.repeat(totals / edges.lengths.clip(min=1), edges.lengths)
    halves = [_part(edges, side).matrix(bool) for side in (above, ~above)]
    return Pattern.of_matrix(sp.vstack(halves, format="csr"))


def _part(edges: Pattern, pins: np.ndarray) -> Pattern:
    before = np.zeros(len(pins) + 1, edges.starts.dtype)
    np.cumsum(pins, out=before[1:])
    return Pattern(before[edges.starts], edges.indices[pins], edges.n_columns)


def _dealt_again(edges: Pattern, rng: np.random.Generator) -> Pattern:
    return Pattern.of_rows(edges.starts, rng.permutation(edges.indices), edges.n_columns)


def _links(sources: Pattern, targets: Pattern, rng: np.random.Generator) -> sp.csr_array:
    """From each pin of `sources`, to a random pin of the same edge in `targets`."""
    choices = np.repeat(targets.lengths, sources.lengths)
    picks = np.repeat(targets.starts[:-1], sources.lengths)
    picks += rng.integers(choices.clip(min=1), dtype=picks.dtype)
    linked = choices > 0
    return _matrix(sources.indices[linked], targets.indices[picks[linked]], sources.n_columns)


def _matrix(sources: np.ndarray, targets: np.ndarray, n: int) -> sp.csr_array:
    return sp.csr_array((np.ones(len(sources), bool), (sources, targets)), (n, n))


def _neighbourhoods(links: sp.csr_array) -> Network:
    """An edge for each row. Equal rows are different vertices' neighbours, so each counts."""
    pins = Pins(by_edge=Pattern.of_matrix(sp.csr_array(links).sorted_indices()))
    return Network(pins, (pins.edge_sizes > 1).astype(np.float32), np.zeros(pins.n_edges, np.int8))
