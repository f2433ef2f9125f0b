"""What a page says of the communities of a network: their members, their ties and their levels."""

from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from hyperweft.metrics.community_profile import typical_members
from hyperweft.report.subject import Subject

MEMBERS, EDGES, PARTNERS = 5, 3, 3
SHOWN_PARENTS = 12
# A weaker tie to another community is not worth naming.
LEAST_TIE = 0.02


class Community(NamedTuple):
    """`partners` are the codes of those it is most tied to, each with its share of the ties."""

    code: int
    members: list[Any]
    kept: float | None = None
    edges: list[str] | None = None
    partners: list[tuple[int, float]] | None = None


class Level(NamedTuple):
    """For a level above the one shown, `parents` lists the clusters in each of its largest."""

    sizes: np.ndarray
    is_shown: bool
    parents: list[tuple[int, list[int]]]


def communities(subject: Subject, codes: list[int]) -> list[Community]:
    groups, hypergraph, ties = subject.groups, subject.hypergraph, subject.ties
    assert hypergraph is not None
    if ties is None:
        found = typical_members(hypergraph, groups.codes, len(groups.names), MEMBERS, None)
        return [Community(code, found[code]) for code in codes]
    typical = ties.typical(MEMBERS, groups.confidence)
    marking, kept = ties.marking(hypergraph.edge_sizes, 5 * EDGES), ties.kept
    between = ties.between(np.array(codes))
    np.fill_diagonal(between, 0)
    return [
        Community(
            code,
            subject.ids[typical[code]].tolist(),
            kept[code],
            list(dict.fromkeys(_edge_name(subject, edge) for edge in marking[code]))[:EDGES],
            [(codes[i], row[i]) for i in np.argsort(-row)[:PARTNERS] if row[i] >= LEAST_TIE],
        )
        for code, row in zip(codes, between, strict=True)
    ]


def tie_matrix(subject: Subject, codes: list[int]) -> tuple[list[int], np.ndarray, float] | None:
    """The codes, closely tied ones side by side; the shares of their ties, and the largest."""
    if subject.ties is None or len(codes) < 2:
        return None
    shares = subject.ties.between(np.array(codes))
    closeness = (shares + shares.T)[np.triu_indices(len(codes), 1)]
    if not closeness.any():
        return None
    order = leaves_list(linkage(closeness.max() - closeness, "average", optimal_ordering=True))
    return (
        [codes[at] for at in order],
        shares[np.ix_(order, order)],
        shares[~np.eye(len(codes), dtype=bool)].max(),
    )


def levels(subject: Subject) -> list[Level]:
    every, own = getattr(subject.result, "levels", ()), subject.groups.codes
    found = []
    for labels in every if len(every) > 1 else ():
        sizes, parents = np.bincount(labels[labels >= 0]), []
        if 1 < len(sizes) < len(subject.groups.names):
            for parent in np.argsort(-sizes, kind="stable")[:SHOWN_PARENTS]:
                held = np.bincount(own[(labels == parent) & (own >= 0)], minlength=own.max() + 1)
                parents.append(
                    (sizes[parent], np.flatnonzero(2 * held > subject.groups.sizes).tolist())
                )
        found.append(Level(sizes, np.array_equal(labels, own), parents))
    return found


def _edge_name(subject: Subject, edge: int) -> str:
    """Its id if it has one, and else its first members."""
    hypergraph = subject.hypergraph
    assert hypergraph is not None
    if not hypergraph.is_edge_list and hypergraph.edges.dtype == object:
        return str(hypergraph.edges[edge])
    members = subject.ids[hypergraph.pins.by_edge.row(edge)]
    more = f" + {len(members) - 3:,} more" if len(members) > 4 else ""
    return " + ".join(map(str, members[: 3 if more else 4].tolist())) + more
