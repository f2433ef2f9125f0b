"""What the search on a network finds, and the result that is made of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperweft.clustering.auto.confidence import chance_confidence
from hyperweft.clustering.auto.count import CLEAR
from hyperweft.clustering.sizes import made_up_to
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering
from hyperweft.operators.cuts import normalised_cut
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs

# With fewer vertices, even plain groups may not repay the naming of their members.
ENOUGH_TO_TELL = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class Division:
    """Labels for `k` clusters, in any order and perhaps with some empty; see `Clustering`."""

    k: int
    labels: np.ndarray
    confidence: np.ndarray
    structured: bool | None
    clarity: float | None
    savings: Mapping[int, float]
    parameters: dict[str, Any]
    steps: int
    residual: float
    converged: bool
    notes: tuple[str, ...]

    def result(self, hypergraph: Hypergraph, major: Laplacian, pairs: Eigenpairs) -> Clustering:
        k, structured = self.k, self.structured
        if structured:
            # Where opinions differ, the cluster that was kept is still no worse than a guess.
            confidence = self.confidence.clip(min=1 / k) * (self.labels >= 0)
        else:
            confidence = chance_confidence(self.labels)
        labels, confidence = made_up_to(k, self.labels, confidence)
        clarity = self.clarity if structured else None
        verdict = _verdict(k, structured, clarity, self.savings)
        if structured is False and np.count_nonzero(labels >= 0) < ENOUGH_TO_TELL:
            advice = "; give their number to divide it anyway" if k == 1 else ""
            structured = None
            verdict = (f"There is too little data to tell clusters from chance{advice}.",)
        return Clustering(
            vertices=hypergraph.vertices,
            labels=labels,
            confidence=confidence,
            ncut=normalised_cut(major, labels),
            spectrum=pairs.values[:k],
            structured=structured,
            verdict=None if structured is None else "groups" if structured else "none",
            levels=(labels,),
            savings=self.savings,
            method="dirichlet-multinomial",
            parameters={
                "n_clusters": k,
                **self.parameters,
                "solver": pairs.solver,
                "backend": major.backend.name,
            },
            iterations=pairs.products + self.steps,
            residual=self.residual,
            converged=self.converged,
            notes=verdict + self.notes,
        )


def _verdict(
    k: int, structured: bool | None, clarity: float | None, savings: Mapping[int, float]
) -> tuple[str, ...]:
    if structured is False:
        subject = "no division fits" if k == 1 else "these clusters fit no"
        return (f"Found no structure: {subject} better than chance allows.",)
    if clarity is None:
        return ()
    if clarity >= CLEAR:
        return (f"Chose {k} clusters, at a clear eigengap.",)
    rivals = [str(other) for other, saving in savings.items() if other != k and saving > 0]
    also = f"; {' or '.join(rivals)} would also fit" if rivals else ""
    return (f"Chose {k} clusters, but at no clear eigengap{also}.",)
