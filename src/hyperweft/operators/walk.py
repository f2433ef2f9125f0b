"""The Laplacian of a hypergraph with directions or weights on pins, through its random walk.

The walk leaves a vertex by an edge that has it in its tail, in proportion to the edge's weight,
and lands on a member of the head, in proportion to the pin's weight. With π its stationary
distribution and Π = diag(π), L = I − (Π^1/2 P Π^-1/2 + its transpose)/2 (Chung 2005; Chitra and
Raphael 2019). On plain input that is `zhou`.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hyperweft.backends.choice import local_backend_for
from hyperweft.backends.flow_backend import FlowBackend, Shares
from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.basics.chunks import group_totals, rowwise
from hyperweft.basics.errors import ConvergenceError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins, number_by_size, read_only
from hyperweft.operators.laplacian import Laplacian, check_weights
from hyperweft.solvers.stationary import stationary

TELEPORT = 0.05


def laplacian_of(hypergraph: Hypergraph, kind: str = "zhou") -> Laplacian:
    """`Laplacian.of`, for methods that need no more than the walk."""
    if hypergraph.is_plain:
        return Laplacian.of(hypergraph, kind)
    if kind != "zhou":
        raise InputError(f"with directions or pin weights the Laplacian is 'zhou', not {kind!r}")
    check_weights(hypergraph)
    leave, land, degrees = walk_steps(hypergraph)
    if not degrees.any():
        raise InputError("no edge has both a tail and a head with any weight")
    links = _links(hypergraph, leave, land)
    components = number_by_size(np.where(degrees > 0, links, -1))
    trapping, volumes = _trapping(leave, land, components), group_totals(components, degrees)
    # A walk that mixes too slowly for its π to be found is as good as trapped.
    for teleports in (trapping, np.ones_like(trapping)):
        exits, entries = _with_teleports(leave, land, components, teleports)
        if (shares := stationary(partial(_step, exits, entries), components, degrees)) is not None:
            break
    else:
        raise ConvergenceError("the stationary distribution of the walk did not converge")
    # Scaled to each component's volume, π is the degree on plain input.
    masses = shares * volumes[components]
    flows = exits.to_edges(masses)
    unit = masses.max()
    tails = Shares(exits.pins, masses / unit * exits.rows, exits.columns * _inverse(flows / unit))
    notes = (f"The walk can get trapped, so it restarts with chance {TELEPORT} at each step.",)
    backend = FlowBackend(tails, entries, links)
    return Laplacian(kind, backend, flows, masses, notes if teleports.any() else ())


def walk_steps(hypergraph: Hypergraph) -> tuple[Shares, Shares, np.ndarray]:
    """The chances of vertex to edge and of edge to vertex, both vertices by edges; and degrees."""
    attributes, pins = hypergraph.pin_attributes, hypergraph.pins
    local_backend_for(pins)  # It brings a faster transposition.
    sizes, in_head = attributes.get("weight"), attributes.get("head", True)
    tails = _among(pins, attributes.get("tail", True))
    plain_heads = _among(pins, in_head := in_head if sizes is None else in_head & (sizes > 0))
    heads, ones = plain_heads, np.ones(pins.n_vertices)
    if sizes is not None:
        entries = sizes if plain_heads is pins else sizes[in_head]
        # Sums are in single precision on the way, so the entries must not be far from 1.
        if not 1e-6 < (largest := entries.max(initial=0) or 1) < 1e6:
            entries = entries / largest
        heads = Pins(by_edge=replace(plain_heads.by_edge, entries=read_only(entries.view())))
    starting, ending = local_backend_for(tails), local_backend_for(heads)
    room = ending.edge_sums(ones)
    weights = hypergraph.weights * ((room > 0) & (starting.edge_sizes() > 0))
    out = into = starting.vertex_sums(weights)
    if plain_heads is not tails:
        members = Pins(by_vertex=replace(heads.by_vertex, entries=None))
        into = local_backend_for(members).vertex_sums(weights)
    unit = out.max(initial=0) or 1
    leave = Shares(tails, _inverse(out / unit), weights / unit)
    return leave, Shares(heads, ones, _inverse(room) * (weights > 0)), (out + into) / 2


def _among(pins: Pins, chosen: Any) -> Pins:
    """The pins in a mask that goes edge by edge."""
    return pins if np.all(chosen) else Pins(by_edge=pins.by_edge.keeping(chosen))


def _step(exits: Shares, entries: Shares, masses: np.ndarray) -> np.ndarray:
    return entries.to_vertices(exits.to_edges(masses))


def _links(hypergraph: Hypergraph, leave: Shares, land: Shares) -> np.ndarray:
    """A number for each vertex's component, whichever way its edges point."""
    attributes, pins = hypergraph.pin_attributes, hypergraph.pins
    if pins.count not in (leave.pins.count, land.pins.count):
        in_head = attributes.get("head", True) & (attributes.get("weight", 1) > 0)
        pins = _among(pins, attributes.get("tail", True) | in_head)
    return local_backend_for(pins).components(leave.columns > 0)


def _trapping(leave: Shares, land: Shares, components: np.ndarray) -> np.ndarray:
    """For each component, whether the walk can get trapped in a part of it."""
    tails, heads, active = leave.pins.by_edge, land.pins.by_edge, components >= 0
    trapping = np.zeros(components.max() + 1, bool)
    if tails.indices is heads.indices:
        return trapping
    trapping[components[active & (leave.rows == 0)]] = True
    if trapping.all():
        return trapping
    from scipy.sparse.csgraph import connected_components

    n, outward = len(components), leave.pins.by_vertex
    # Arcs lead from vertex to edge to vertex. An edge with no weight leads only to itself.
    usable = np.repeat(leave.columns > 0, heads.lengths)
    owners = np.repeat(np.arange(n, n + heads.n_rows, dtype=heads.indices.dtype), heads.lengths)
    ends = np.concatenate([n + outward.indices, np.where(usable, heads.indices, owners)])
    starts = np.concatenate([outward.starts[:-1], len(outward.indices) + heads.starts.astype(int)])
    arcs = Pattern.of_rows(starts, ends, n + heads.n_rows).matrix()
    strong = connected_components(arcs, connection="strong")[1][:n][active]
    return np.bincount(components[active][np.unique(strong, return_index=True)[1]]) > 1


def _with_teleports(
    leave: Shares, land: Shares, components: np.ndarray, teleports: np.ndarray
) -> tuple[Shares, Shares]:
    """Add an edge that spans each of the chosen components. A dead end always takes it."""
    if not teleports.any():
        return leave, land
    spans = class_matrix(components, len(teleports)).T.tocsr()[np.flatnonzero(teleports)]
    restarts, can_leave = spans.sum(axis=0) > 0, leave.rows > 0
    rows = np.where(can_leave, leave.rows * (1 - TELEPORT * restarts), 1)
    chances = (np.where(can_leave, TELEPORT, 1) / rows)[spans.indices]

    def extended(shares: Shares, entries: np.ndarray | None) -> Pins:
        edges = shares.pins.by_edge
        if entries is not None or edges.entries is not None:
            old = np.ones(shares.pins.count) if edges.entries is None else edges.entries
            entries = read_only(np.append(old, spans.data if entries is None else entries))
        starts = np.append(edges.starts, shares.pins.count + spans.indptr[1:].astype(int))
        pattern = Pattern.of_rows(starts, np.append(edges.indices, spans.indices), len(rows))
        return Pins(by_edge=replace(pattern, entries=entries))

    sizes = np.diff(spans.indptr)
    exits = Shares(extended(leave, chances), rows, np.append(leave.columns, np.ones(len(sizes))))
    return exits, Shares(extended(land, None), land.rows, np.append(land.columns, 1 / sizes))


def _inverse(values: np.ndarray) -> np.ndarray:
    return rowwise(lambda part: 1 / np.where(part > 0, part, np.inf), values)
