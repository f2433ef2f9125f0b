"""`cluster`."""

from typing import Any

from hyperweft.api.data import as_evidence, run_method
from hyperweft.api.sampling import is_sharded_table, on_sample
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
    features: Any = None,
    random_state: RandomState = 0,
    **options: Any,
) -> Clustering:
    """Divide the vertices into clusters.

    Isolated vertices, and components under a tenth of an average cluster's size, get -1.

    Args:
        data: A `Hypergraph`, a sparse incidence matrix, a data frame or a 2-D array.
        n_clusters: How many. By default the method chooses.
        method: `"auto"`, `"spectral"`, `"p-spectral"` or `"total-variation"`.
        features: For a network and `"auto"`: a dense or sparse matrix or a data frame with a row
            for each vertex. NaN is a missing value.
        **options: Those of the method, below.

    `"auto"` fits a mixture of Student's t distributions and latent classes to a table. In a
    network it finds communities of any number and size, or roles, by a Dirichlet-multinomial model
    of the edges; it uses directions and weights on pins. Its result names the model (`method`) and
    the `reason`. It says whether there are groups at all (`verdict`), and how well they come back
    (`stability`).

    Its options:
        - `level`: Which of the result's `levels` to return as `labels`; 0 is the coarsest.
        - `laplacian`: The one that measures `ncut`; as for `"spectral"`.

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

    Returns:
        A `Clustering`. Its `labels` number the clusters from 0, largest first.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> points = rng.normal(size=(90, 3)) + 8 * (np.arange(90) < 30)[:, None]
        >>> result = hw.cluster(points)
        >>> result.verdict, result.sizes.tolist(), result.stability
        ('groups', [60, 30], 1.0)

    References:
        Peel and McLachlan (2000), Robust mixture modelling using the t distribution. Statistics
        and Computing 10.

        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.
    """
    if is_sharded_table(data):
        own = {"n_clusters": n_clusters, "method": method, "random_state": random_state}
        return on_sample(cluster, data, features=features, **own, **options)
    k = None if n_clusters is None else check_count("the number of clusters", n_clusters)
    hypergraph, rng = as_evidence(data), check_random_state(random_state)
    check_job(hypergraph.pins, 2 if method == "auto" else k or 2)
    if features is not None:
        from hyperweft.io.features import as_features

        features = as_features(features, hypergraph.vertices)
    return run_method(METHODS, method, hypergraph, k, rng, features=features, **options)
