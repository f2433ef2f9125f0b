"""The Laplacian of a hypergraph with directions or weights on pins, through its random walk.

The walk leaves a vertex by an edge that has it in its tail, in proportion to the edge's weight,
and lands on a member of the head, in proportion to the pin's weight. With π its stationary
distribution and Π = diag(π), L = I − (Π^1/2 P Π^-1/2 + its transpose)/2 (Chung 2005; Chitra and
Raphael 2019). On plain input that is `zhou`.
"""

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.flow_backend import FlowBackend
from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.basics.errors import ConvergenceError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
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
    components, trapping = _components(leave, land)
    members = class_matrix(components, len(trapping))
    volumes = members.T @ degrees
    # A walk that mixes too slowly for its π to be found is as good as trapped.
    for teleports in (trapping, np.ones_like(trapping)):
        exits, entries = _with_teleports(leave, land, members, teleports)
        if (shares := stationary(exits, entries, members, degrees)) is not None:
            break
    else:
        raise ConvergenceError("the stationary distribution of the walk did not converge")
    # Scaled to each component's volume, π is the degree on plain input.
    masses = shares * (members @ volumes)
    flows = exits.T @ masses
    tails = sp.diags_array(masses) @ exits @ sp.diags_array(_inverse(flows))
    notes = (f"The walk can get trapped, so it restarts with chance {TELEPORT} at each step.",)
    backend = FlowBackend(sp.csr_array(tails), sp.csr_array(entries))
    return Laplacian(kind, backend, flows, masses, notes if teleports.any() else ())


def walk_steps(hypergraph: Hypergraph) -> tuple[sp.csr_array, sp.csr_array, np.ndarray]:
    """The chances of vertex to edge and of edge to vertex, both vertices by edges; and degrees."""
    attributes, everywhere = hypergraph.pin_attributes, np.ones(hypergraph.n_pins)
    tails, heads = hypergraph.pins.by_edge.matrix(), hypergraph.pins.by_edge.matrix()
    tails.data = everywhere * attributes.get("tail", 1)
    heads.data = everywhere * attributes.get("head", 1) * attributes.get("weight", 1)
    room = heads.sum(axis=1)
    weights = hypergraph.weights * (room > 0) * (tails.sum(axis=1) > 0)
    leave = tails.T @ sp.diags_array(weights)
    land = heads.T @ sp.diags_array(_inverse(room) * (weights > 0))
    degrees = (leave + (land > 0) @ sp.diags_array(weights)).sum(axis=1) / 2
    leave = sp.diags_array(_inverse(leave.sum(axis=1))) @ leave
    return sp.csr_array(leave), sp.csr_array(land), degrees


def _components(leave: sp.csr_array, land: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's component, or -1; and for each component, whether the walk can get trapped."""
    from scipy.sparse.csgraph import connected_components

    n = leave.shape[0]
    arcs = sp.block_array([[None, leave], [land.T, None]], format="csr") > 0
    weak, strong = (connected_components(arcs, connection=c)[1][:n] for c in ("weak", "strong"))
    active = (leave + land).sum(axis=1) > 0
    components = number_by_size(np.where(active, weak, -1))
    _, firsts = np.unique(strong[active], return_index=True)
    return components, np.bincount(components[active][firsts]) > 1


def _with_teleports(
    leave: sp.csr_array, land: sp.csr_array, members: sp.csr_array, teleports: np.ndarray
) -> tuple[sp.csr_array, sp.csr_array]:
    """Add an edge that spans each of the chosen components. A dead end always takes it."""
    spans = members[:, np.flatnonzero(teleports)]
    chances = spans.sum(axis=1) * np.where(leave.sum(axis=1) > 0, TELEPORT, 1)
    exits = [sp.diags_array(1 - chances) @ leave, sp.diags_array(chances) @ spans]
    entries = [land, spans * _inverse(spans.sum(axis=0))]
    return sp.hstack(exits, format="csr"), sp.hstack(entries, format="csr")


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)
