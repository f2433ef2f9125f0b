"""What `cluster` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.results.base import Result

if TYPE_CHECKING:
    from hyperweft.models.predictor import Predictor

Verdict = Literal["groups", "continuum", "none"]
VERDICTS = {"groups": "groups", "continuum": "a continuum", "none": "no structure"}
# From these values of `stability` up, clusters come back, or mostly do.
STABLE, FAIRLY_STABLE = 0.85, 0.6


def renamed(names: Sequence[str], changes: Mapping[int, str]) -> tuple[str, ...]:
    for number, name in changes.items():
        if number not in range(len(names)):
            raise InputError(f"there is no cluster {number!r}; they run from 0 to {len(names) - 1}")
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"the name of cluster {number} must be some text, not {name!r}")
    return tuple(changes.get(number, name) for number, name in enumerate(names))


class Stability(NamedTuple):
    """How well refits agree with some clusters: as a whole, and with each."""

    overall: float
    clusters: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Clustering(Result):
    """A cluster for each vertex. The attributes from `confidence` on are the default method's.

    Attributes:
        labels: Cluster numbers: 0 is the largest, and -1 is unassigned.
        cut: The `ncut`, or a function that computes it on first use.
        spectrum: The `eigenvalues`, or a function that computes them on first use.
        confidence: The probability that each vertex is in its cluster; 0 if unassigned.
        memberships: The probability of each cluster, as a sparse matrix of vertices by clusters.
            The row of an assigned vertex sums to 1.
        levels: Label arrays from coarse to fine. `labels` is one of them.
        edge_labels: For a network, the cluster of each edge.
        verdict: `"groups"` if gaps part the clusters; `"continuum"` if they are cuts through one
            population; `"none"` if nothing beats chance; `None` if there is too little data.
        structured: Whether the clusters fit better than chance allows; `None` if there is too
            little data to tell.
        refits: What `stability` and `cluster_stability` give, or a function that measures it on
            first use.
        savings: For each k tried, by how many nats its clusters shorten a description of the data.
        model: For a table, the fitted model, which places new rows.
        given_names: Those that `renamed` gave, by cluster.

    Example:
        >>> result = hw.cluster(hw.generators.planted_partition(90, 600, 3).hypergraph)
        >>> result.n_clusters, result.sizes.tolist()
        (3, [30, 30, 30])
    """

    vertices: np.ndarray
    labels: np.ndarray
    cut: float | Callable[[], float]
    spectrum: np.ndarray | Callable[[], np.ndarray]
    confidence: np.ndarray | None = None
    memberships: sp.csr_array | None = None
    levels: tuple[np.ndarray, ...] = ()
    edge_labels: np.ndarray | None = None
    verdict: Verdict | None = None
    structured: bool | None = None
    refits: Stability | Callable[[], Stability] | None = None
    savings: Mapping[int, float] = field(default_factory=dict)
    model: "Predictor | None" = None
    given_names: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A short name for each cluster: from its traits or typical members, or as given."""
        from hyperweft.metrics.names import cluster_names

        found = [f"cluster {number}" for number in range(self.n_clusters)]
        if self.data is not None:
            found = cluster_names(self.data, self.labels, self.confidence)
        return renamed(found, self.given_names)

    def renamed(self, names: Mapping[int, str]) -> Self:
        """With these names for some clusters. Reports and saved models take them over.

        Example:
            >>> result = hw.cluster(hw.generators.planted_partition(90, 600, 3).hypergraph)
            >>> result.renamed({1: "north"}).names[1]
            'north'
        """
        changed = replace(self, given_names={**self.given_names, **names})
        vars(changed).update(vars(self) | {"given_names": changed.given_names})
        vars(changed)["names"] = renamed(self.names, names)
        return changed

    @cached_property
    def ncut(self) -> float:
        """The normalised cut of the clusters."""
        return self.cut() if callable(self.cut) else self.cut

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        """The smallest of the Laplacian on the clustered vertices, one a cluster."""
        return self.spectrum() if callable(self.spectrum) else self.spectrum

    @property
    def stability(self) -> float | None:
        """From 0 to 1: the adjusted Rand index to expect from a refit on resampled data."""
        return None if self._measured is None else self._measured.overall

    @property
    def cluster_stability(self) -> np.ndarray | None:
        """For each cluster, the Jaccard index to expect with its best match in a refit."""
        if self._measured is None:
            return None
        # Clusters that only make up a given number come back in no refit.
        shares = self._measured.clusters[: self.n_clusters]
        return np.pad(shares, (0, self.n_clusters - len(shares)))

    @cached_property
    def _measured(self) -> Stability | None:
        return self.refits() if callable(self.refits) else self.refits

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0])

    @property
    def ncut_lower_bound(self) -> float:
        """No division of the same vertices into as many clusters has a lower `ncut`."""
        return float(self.eigenvalues.sum())

    def _columns(self) -> dict[str, np.ndarray]:
        columns = {"vertex": self.vertices, "cluster": self.labels}
        return columns if self.confidence is None else {**columns, "confidence": self.confidence}

    def _facts(self) -> list[str]:
        unassigned = np.count_nonzero(self.labels < 0)
        return [
            counted(len(self.labels), "vertex", "vertices"),
            counted(self.n_clusters, "cluster"),
            f"{unassigned:,} unassigned" if unassigned else "",
            VERDICTS.get(self.verdict or "", ""),
            "" if callable(self.cut) else f"ncut {self.ncut:.4g}",
        ]

    def __getstate__(self) -> dict[str, Any]:
        """The functions hold the data, so a pickle keeps only what they have already given."""
        state = super().__getstate__() | {"cut": self.ncut}
        if callable(self.spectrum):
            state["spectrum"] = state.get("eigenvalues", np.full(self.n_clusters, np.nan))
        if callable(self.refits):
            state["refits"] = state.get("_measured")
        return state
