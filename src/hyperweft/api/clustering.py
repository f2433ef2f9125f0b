"""`cluster`."""

from typing import Any

from hyperweft.api.data import as_hypergraph, run_method
from hyperweft.basics.checks import RandomState, check_count, check_random_state
from hyperweft.core.results import Clustering

METHODS = {
    "auto": "clustering.spectral:spectral",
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
        n_clusters: How many. By default, where the gap between eigenvalues is widest.
        method: `"auto"` or `"spectral"`.
        **options: Those of the method, below.

    Options of `"spectral"`:
        laplacian: `"zhou"` (the default), `"saito"` or `"clique"`.
        rounding: For two clusters, `"sign"` (the default) or `"threshold"`, the lowest Ncut
            along the second eigenvector. For any number, `"kmeans"` on unit-length rows (the
            default above two) or `"raw-kmeans"`, as in the papers.
        tolerance: The angle allowed between the computed eigenvectors and the true ones.
    """
    k = None if n_clusters is None else check_count("the number of clusters", n_clusters)
    rng = check_random_state(random_state)
    return run_method(METHODS, method, as_hypergraph(data), k, rng, **options)
