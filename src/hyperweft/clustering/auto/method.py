"""The default clustering: which model suits the data."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.budget import check_job
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering
from hyperweft.tables.encoder import Encoder

# Past this, a column's values are names of things, which link rows as a network's edges do.
MOST_CATEGORIES = 300


def auto(
    hypergraph: Hypergraph,
    k: int | None,
    rng: np.random.Generator,
    *,
    laplacian: str = "zhou",
    level: int | None = None,
    features: np.ndarray | sp.csr_array | None = None,
) -> Clustering:
    """See `hyperweft.cluster`. Only the kinds of the columns pick the model: no weight does."""
    if hypergraph.table is not None and _has_measurements(hypergraph.table.encoder):
        from hyperweft.clustering.tables.method import segments

        if features is not None:
            raise InputError("features are for networks; join them to the table as columns")
        check_job(hypergraph.pins, k or 2)
        result = segments(hypergraph, k, rng, laplacian=laplacian, level=level)
        reason = "The rows are described by numbers or categories, which a mixture reads as such."
    else:
        from hyperweft.clustering.communities.method import communities

        result = communities(
            hypergraph, k, rng, laplacian=laplacian, level=level, features=features
        )
        reason = "The data is a network, whose edges a Dirichlet-multinomial model explains."
    return replace(result, reason=result.reason or reason)


def _has_measurements(encoder: Encoder) -> bool:
    """Whether there is a number, or most columns are categories and not tags, words or names."""
    used = [each for each in encoder.columns if each.values]
    few = sum(each.kind == "category" and len(each.values) <= MOST_CATEGORIES for each in used)
    return len(encoder.number_columns) > 0 or 2 * few > len(used)
