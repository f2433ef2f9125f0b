"""What sets each class apart."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.core.hypergraph import Hypergraph, TableEdge
from hyperweft.core.table_values import Near, Range
from hyperweft.metrics.cuts import class_numbers


class Trait(NamedTuple):
    """An edge, with the share of a class that it holds and the share of all other vertices.

    Example:
        >>> hw.metrics.traits(hw.Hypergraph.from_edges([[0, 1], [1, 2]]), [0, 0, 1])[0][0].inside
        1.0
    """

    edge: Any
    inside: float
    outside: float


def traits(hypergraph: Hypergraph, labels: Any, count: int = 3) -> list[list[Trait]]:
    """For each class, in ascending order, the edges with the largest `inside - outside`.

    In a table, a column of numbers or dates offers its one most telling range, which may span
    several edges, and the neighbour edges offer nothing.

    Returns:
        For each class, a list of up to `count` of `Trait`, the most telling first.

    Example:
        >>> h = hw.Hypergraph.from_edges({"tea": [0, 1], "jam": [1, 2, 3]})
        >>> [found[0].edge for found in hw.metrics.traits(h, [0, 0, 1, 1])]
        ['tea', 'jam']
    """
    classes = class_numbers(hypergraph, labels)
    assigned, n = np.flatnonzero(classes >= 0), hypergraph.n_vertices
    sizes = np.bincount(classes[assigned])
    table = hypergraph.table
    if table is None:
        shape = len(sizes), n
        members = sp.csr_array((np.ones(len(assigned)), (classes[assigned], assigned)), shape)
        counts, totals = _counts(hypergraph, members), hypergraph.edge_sizes
        plain = np.ones(hypergraph.n_edges, bool)
    else:
        counts, totals = table.counts(classes, len(sizes)), table.edge_sizes
        plain = ~table.encoder.edges_of_kind("number", "date")
    profiles = []
    for number, size in enumerate(sizes.tolist()):
        span = slice(*counts.indptr[number : number + 2])
        edges, held = counts.indices[span], counts.data[span]
        edges, held = edges[plain[edges]], held[plain[edges]]
        inside, outside = held / size, (totals[edges] - held) / max(n - size, 1)
        ranked = (
            Trait(hypergraph.edges[edges[[i]]].item(), float(inside[i]), float(outside[i]))
            for i in np.lexsort((edges, outside - inside))
        )
        found = list(islice(filter(_is_nameable, ranked), count))
        if table is not None and len(table.encoder.number_columns):
            row = counts[[number]].toarray()[0]
            found += _ranges(table, row / size, (totals - row) / max(n - size, 1))
        found.sort(key=lambda trait: trait.outside - trait.inside)
        # Nothing sets apart a class with nobody outside it.
        profiles.append([each for each in found[:count] if each.inside > each.outside and size < n])
    return profiles


def _counts(hypergraph: Hypergraph, members: sp.csr_array) -> sp.csr_array:
    """How many vertices of each class lie in each edge."""
    if not hypergraph.is_sharded:
        return members @ hypergraph.incidence
    shards = hypergraph.pins.backend
    return sp.csr_array(np.array([shards.edge_sums(row.toarray()) for row in members]))


def _is_nameable(trait: Trait) -> bool:
    """A part of a table's hypergraph has no `table` to say which the neighbour edges are."""
    return not (isinstance(trait.edge, TableEdge) and isinstance(trait.edge.value, Near))


def _ranges(table: Any, inside: np.ndarray, outside: np.ndarray) -> Iterator[Trait]:
    """For each ordered column, the run of steps with the largest `inside - outside`."""
    for position in table.encoder.number_columns:
        column = table.columns[position]
        edges = slice(*np.searchsorted(table.encoder.edge_columns, [position, position + 1]))
        here, there = (np.cumsum([0, *column.by_step(each[edges])]) for each in (inside, outside))
        lead = here - there
        gains = np.triu(lead - lead[:, None], 1) - np.tri(len(lead))
        start, stop = np.unravel_index(gains.argmax(), gains.shape)
        span = Range(column.steps[start].low, column.steps[stop - 1].high)
        shares = (float(np.clip(each[stop] - each[start], 0, 1)) for each in (here, there))
        yield Trait(TableEdge(column.name, span), *(round(share, 12) for share in shares))
