"""`cluster`."""

from typing import Any

from hyperweft.api.data import as_evidence, run_method
from hyperweft.backends.budget import check_job
from hyperweft.basics.checks import RandomState, check_count, check_random_state
from hyperweft.core.results import Clustering

METHODS = {
    "auto": "clustering.auto.method:auto",
    "spectral": "clustering.spectral:spectral",
    "p-spectral": "clustering.p_spectral:p_spectral",
    "total-variation": "clustering.total_variation:total_variation",
}


def cluster(
    data: Any,
    n_clusters: int | None = None,
    method: str = "auto",
    *,
    random_state: RandomState = 0,
    **options: Any,
) -> Clustering:
    """Divide the vertices into clusters.

    Isolated vertices, and components under a tenth of an average cluster's size, get -1.

    Args:
        data: A `Hypergraph`, a sparse incidence matrix, a data frame or a 2-D array.
        n_clusters: How many. By default the method chooses.
        method: `"auto"`, `"spectral"`, `"p-spectral"` or `"total-variation"`.
        **options: Those of the method, below.

    `"auto"` refines several spectral starts by likelihood and combines them or, for a table with
    numbers, fits a mixture to its cells. Its result has a `confidence` for each vertex, says
    whether the data is `structured` at all, and gives the `clarity` of its choice of `n_clusters`.
    With directions or pin weights it only chooses that number, and `"spectral"` divides.

    Its option:
        - `laplacian`: The one that gives the first start and `ncut`; as for `"spectral"`.

    Options of `"spectral"`:
        - `laplacian`: `"zhou"` (the default), `"saito"` or `"clique"`.
        - `rounding`: For two clusters, `"sign"` (the default) or `"threshold"`, the lowest Ncut
          along the second eigenvector. For any number, `"kmeans"` on unit-length rows (the
          default above two) or `"raw-kmeans"`, as in the papers.
        - `tolerance`: The angle allowed between the computed eigenvectors and the true ones.

    Options of `"p-spectral"`, which bisects along the second p-eigenvector, repeatedly:
        - `p`: At least 1. By default, the one from 1.1 to 3 whose first cut has the lowest Ncut.
        - `laplacian`: As for `"spectral"`.
        - `rounding`: `"threshold"` (the default) or `"sign"`.
        - `tolerance`: The relative residual allowed in the p-eigenvector's equation.

    Options of `"total-variation"`, which bisects by the weight of the cut edges, repeatedly:
        - `restarts`: How many random starts to try beside the spectral one.
    """
    k = None if n_clusters is None else check_count("the number of clusters", n_clusters)
    hypergraph, rng = as_evidence(data), check_random_state(random_state)
    check_job(hypergraph.pins, k or 2)
    return run_method(METHODS, method, hypergraph, k, rng, **options)
