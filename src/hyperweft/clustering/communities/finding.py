"""From a hypergraph to its levels: which vertices are searched, and in which view of the edges."""

from dataclasses import dataclass

import numpy as np

from hyperweft.backends.choice import backend_for
from hyperweft.basics.chunks import rowwise
from hyperweft.basics.errors import InputError
from hyperweft.clustering.communities import components as parts
from hyperweft.clustering.communities import views
from hyperweft.clustering.communities.given import with_count
from hyperweft.clustering.communities.hierarchy import hierarchy
from hyperweft.clustering.communities.level import Level
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.observations import copies, fingerprints
from hyperweft.clustering.communities.search import search
from hyperweft.clustering.communities.shards import search_shards
from hyperweft.clustering.stability import agreement
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.embedding.components import major_count

ALIKE = 0.4


@dataclass(frozen=True, eq=False)
class Found:
    """Levels from coarse to fine, each with a mask of the vertices that it covers."""

    levels: list[tuple[Level, np.ndarray]]
    shown: int
    view: str
    supported: int
    """The number of clusters at the finest level that is more than chance."""

    def labels(self, place: int) -> np.ndarray:
        level, covered = self.levels[place]
        labels = np.full(len(covered), -1)
        labels[covered] = level.labels
        return number_by_size(labels)


def find(
    hypergraph: Hypergraph, k: int | None, features: Network | None, rng: np.random.Generator
) -> Found:
    """A given k starts from what is found without one, so the two agree on whether there is any."""
    members = Network.of(hypergraph.pins, hypergraph.weights)
    joined, marks = members.beside(features), _marks(hypergraph, features)
    if not joined.weights.any():
        raise InputError("there is nothing to learn from: no edge with any weight has two members")
    components = np.where(marks > 0, joined.backend.components(joined.weights > 0), -1)
    components = number_by_size(components).astype(np.int32)
    sizes, active = np.bincount(components + 1)[1:], components >= 0
    if k and k > sizes.sum():
        raise InputError(
            f"cannot find {k:,} clusters: that takes {k:,} vertices in edges, "
            f"and the data has {sizes.sum():,}"
        )
    searched = active & (components < parts.searched_components(sizes))
    divided = active & (components < major_count(sizes, k or 1))

    def everywhere(level: Level) -> tuple[Level, np.ndarray]:
        level, covered = parts.placed(level, searched, components), active.copy()
        covered[active] = kept = parts.large_enough(level, components[active])
        return level.restricted(kept), covered

    if hypergraph.is_sharded:
        level, supported = search_shards(members.restricted(divided if k else searched), k, rng)
        name, shown, levels = "members", 0, [(level, divided) if k else everywhere(level)]
        supported = supported if k else levels[0][0].k
    else:
        view, finest = _best_view(hypergraph, members, joined, features, searched, k or 0, rng)
        name, supported = view.name, everywhere(finest)[0].k
        if k:
            finest = parts.placed(finest, searched, components).restricted(divided[active])
            level = with_count(view.network.restricted(divided), finest, k, rng)
            levels, shown = [(level, divided)], 0
        else:
            finest = parts.placed(finest, searched[searched], components[searched])
            nested, shown = hierarchy(view.network.restricted(searched), finest, rng)
            levels = [everywhere(level) for level in nested]
    together = [
        (parts.with_twins_together(level, *copies(marks[covered]), k), covered)
        for level, covered in levels
    ]
    return Found(together, shown, name, supported)


def _best_view(
    hypergraph: Hypergraph,
    members: Network,
    joined: Network,
    features: Network | None,
    vertices: np.ndarray,
    hint: int,
    rng: np.random.Generator,
) -> tuple[views.View, Level]:
    """The view whose communities save most. Roles are sought only where there are none."""

    def searched(view: views.View, rival: Level | None = None) -> tuple[views.View, Level | None]:
        def by_chance() -> Network:
            return view.by_chance().restricted(vertices)

        network = view.network.restricted(vertices)
        if rival and rival.saving > 0:  # To save more than it does is test enough.
            return view, search(network, rng, hint=hint, known=rival.k)
        return view, search(network, rng, by_chance, hint, view.repeats)

    def worth(pair: tuple[views.View, Level | None]) -> float:
        return -np.inf if pair[1] is None else pair[1].saving / pair[0].repeats

    best = searched(views.of_members(joined, rng))
    if (even := views.of_even_weights(members)) is not None:
        # Weights say which division is meant. Where light edges bear it out, they count in full.
        plain = searched(views.of_members(even.beside(features), rng))
        if not best[1] or (plain[1] and agreement(best[1].labels, plain[1].labels) > ALIKE):
            best = max(best, plain, key=worth)
    for view in views.of_attributes(hypergraph, members, rng):
        beside = view._replace(network=view.network.beside(features))
        best = max(best, searched(beside, best[1]), key=worth)
    if best[1] is None and members.weights.any():
        view, roles = searched(views.of_roles(members, rng))
        if roles and views.are_roles(members.restricted(vertices), roles.labels):
            return view, roles
    return best[0], best[1] or Level.certain(np.zeros(vertices.sum(), np.int32))


def _marks(hypergraph: Hypergraph, features: Network | None) -> np.ndarray:
    """A number for each vertex: equal only for identical ones, and 0 for those in no edge."""
    of_edges = fingerprints(hypergraph.n_edges)
    of_edges *= hypergraph.weights > 0
    marks = backend_for(hypergraph.pins).vertex_sums(of_edges)
    if features is not None:
        marks += features.backend.vertex_sums(np.sqrt(fingerprints(len(features.weights))))
    if not hypergraph.is_plain and len(twins := np.concatenate(copies(marks))):
        edges, is_twin = hypergraph.pins.by_edge, np.bincount(twins, minlength=len(marks)) > 0
        pins = np.flatnonzero(rowwise(is_twin.take, edges.indices))
        own = of_edges[np.searchsorted(edges.starts, pins, "right") - 1]
        for power, name in enumerate(("weight", "tail", "head"), 2):
            if name in hypergraph.pin_attributes:
                values = own**power * hypergraph.pin_attributes[name][pins]
                marks += np.bincount(edges.indices[pins], values, len(marks))
    return marks
