"""One step of harmonic extension: results for new vertices, from the old ones in their edges.

    f(v) = Σ_e w(e) · mean{f(u) : u ∈ e is old} / Σ_e w(e),

over the edges of v that hold an old vertex. An old vertex keeps its own f. This serves where edges
have no names, as the lines of an edge list have none, so that only vertices can come again.

Zhu, Ghahramani and Lafferty (2003), Semi-supervised learning using Gaussian fields and harmonic
functions. ICML 20.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.core.hypergraph import Hypergraph


@dataclass(frozen=True, eq=False)
class HarmonicExtension:
    """f(u) is `values[u] + floors[u]`, so that a vertex's many unlikely classes take one number."""

    values: sp.csr_array
    floors: np.ndarray

    @classmethod
    def of_classes(cls, codes: np.ndarray, confidence: np.ndarray, count: int) -> Self:
        """What doubt there is about a vertex is shared evenly among the other classes."""
        floors = np.minimum((1 - confidence) / max(count - 1, 1), confidence * 0.999)
        own = (np.arange(len(codes)), codes)
        return cls(sp.csr_array((confidence - floors, own), (len(codes), count)), floors)

    @classmethod
    def of_coordinates(cls, coordinates: np.ndarray) -> Self:
        return cls(sp.csr_array(coordinates), np.zeros(len(coordinates)))

    def predict(self, new: Hypergraph, positions: np.ndarray) -> np.ndarray:
        """`positions` gives each vertex of `new` its row of `values`, or -1."""
        is_old = positions >= 0
        entries = np.ones(is_old.sum()), (np.flatnonzero(is_old), positions[is_old])
        own = sp.csr_array(entries, (new.n_vertices, len(self.floors)))
        known = own @ sp.hstack([self.values, sp.csr_array(self.floors[:, None])], format="csr")
        incidence = new.incidence
        counts = incidence.T @ is_old
        joined = (
            sp.diags_array(1.0 - is_old) @ incidence @ sp.diags_array(new.weights * (counts > 0))
        )
        means = sp.diags_array(1 / counts.clip(min=1)) @ (incidence.T @ known)
        totals = joined.sum(axis=1)
        found = (known + joined @ means).toarray() / np.where(totals > 0, totals, 1)[:, None]
        return found[:, :-1] + found[:, -1:]
