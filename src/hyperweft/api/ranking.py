"""`rank`."""

from collections.abc import Iterable, Mapping
from typing import Any

from hyperweft.api.data import as_hypergraph
from hyperweft.basics.checks import plain
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.core.results.ranking import Ranking


def rank(data: Any, seeds: Any) -> Ranking:
    """Find the vertices most like a few seeds, such as the items that would complete a basket.

    A random walk starts again and again from the seeds, and a vertex scores by how often it is
    visited, with mere popularity discounted. The first query on a `Hypergraph` reads all of it;
    later ones cost only what the seeds' neighbourhood does.

    Args:
        data: A `Hypergraph`, a sparse incidence matrix, a data frame or a 2-D array.
        seeds: The id of a vertex, or several.

    Returns:
        A `Ranking`, with `scores` for all vertices, and `top(n)` for the ids of the best.

    Example:
        >>> baskets = hw.Hypergraph.from_edges([["tea", "jam"], ["jam", "bun"], ["saw", "axe"]])
        >>> hw.rank(baskets, ["tea"]).top(2).tolist()
        ['jam', 'bun']

    References:
        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.

        Andersen, Chung and Lang (2006), Local graph partitioning using PageRank vectors. FOCS 47.
    """
    from hyperweft.labelling.ranking import personalised_pagerank

    hypergraph = as_hypergraph(data)
    if hypergraph.is_sharded:
        raise NotDistributedError("rank")
    if isinstance(seeds, Mapping):
        raise InputError("seeds are a list of vertex ids; for a mapping to labels, use label")
    is_one = isinstance(seeds, str | bytes) or not isinstance(seeds, Iterable)
    ids = [plain(each) for each in ([seeds] if is_one else seeds)]
    if not ids:
        raise InputError("there is no seed: give the id of at least one vertex")
    if any(isinstance(each, bool | list) for each in ids):
        raise InputError("seeds are a list of vertex ids, not a mask or a matrix")
    return personalised_pagerank(hypergraph, ids)
