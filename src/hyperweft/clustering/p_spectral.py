"""p-spectral clustering (Saito, Mandic and Suzuki): cut along the second p-eigenvector.

Its quotient is not convex, so the search starts from the ordinary eigenvector and moves p away
from 2 in small steps. Without a given p, it keeps the step whose cut has the lowest Ncut.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from hyperweft.basics.checks import check_between, check_choice
from hyperweft.basics.progress import report
from hyperweft.clustering.bisection import Part, Split, bisected, linear_start, with_labels
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering
from hyperweft.operators.energies import check_power
from hyperweft.operators.energies.dirichlet import DirichletSum
from hyperweft.operators.laplacian import Laplacian
from hyperweft.operators.repeats import without_repeats
from hyperweft.solvers.quotient import Critical, minimise_quotient

ROUNDINGS = ("threshold", "sign")
# The ends of the range that p is chosen from.
LOWEST_CHOSEN, HIGHEST_CHOSEN = 1.1, 3.0
# Each step changes p by at most this factor.
STRIDE = 1.1
# A step on the way is only a start for the next.
PASSING_TOLERANCE, PASSING_PASSES = 1e-2, 100
MAX_PASSES = 5_000


def p_spectral(
    hypergraph: Hypergraph,
    k: int | None,
    rng: np.random.Generator,
    *,
    p: float | None = None,
    laplacian: str = "zhou",
    rounding: str = "threshold",
    tolerance: float = 1e-3,
) -> Clustering:
    """See `hyperweft.cluster` for the options."""
    cutter = _Cutter(
        None if p is None else check_power(p),
        check_choice("rounding", rounding, ROUNDINGS),
        check_between("tolerance", tolerance, 0, 1),
        rng,
    )
    hypergraph = without_repeats(hypergraph)
    whole, linear, second = linear_start(hypergraph, k, rng, laplacian)

    def pairs_cut(edges: np.ndarray, sizes: np.ndarray, inside: np.ndarray) -> np.ndarray:
        return whole.couplings[edges] * inside * (sizes - inside)

    labels = bisected(hypergraph, linear, second, whole, pairs_cut, cutter.split)
    notes, converged = linear.notes, cutter.residual <= tolerance
    if p is None and cutter.p is not None:
        notes += (f"Chose p = {cutter.p:g}, whose first cut has the lowest normalised cut.",)
    if not converged:
        notes += (
            f"A p-eigenvector did not converge (residual {cutter.residual:.1e}); its cut is that "
            "of the lowest quotient found.",
        )
    return with_labels(
        linear,
        whole,
        labels,
        method="p-spectral",
        parameters={
            "n_clusters": linear.parameters["n_clusters"],
            "p": cutter.p or 2.0,
            "p_eigenvalues": tuple(cutter.quotients),
            "laplacian": laplacian,
            "rounding": rounding,
            "backend": whole.backend.name,
        },
        iterations=cutter.passes,
        residual=cutter.residual,
        converged=converged,
        notes=notes,
    )


def _descend(
    laplacian: Laplacian, p: float, start: np.ndarray, tolerance: float, max_passes: int
) -> Critical:
    energy, null = DirichletSum(laplacian, p), np.sqrt(laplacian.degrees)
    return minimise_quotient(energy, null, start, tolerance, max_passes)


def _steps_to(p: float) -> list[float]:
    count = math.ceil(abs(math.log(p / 2)) / math.log(STRIDE))
    return [*np.geomspace(2, p, count + 1)[1:-1].round(2).tolist(), p]


class _Cutter:
    """Makes the two-way cuts, and keeps their account. The first cut settles p for the rest."""

    def __init__(
        self, p: float | None, rounding: str, tolerance: float, rng: np.random.Generator
    ) -> None:
        self.p, self.rounding, self.tolerance, self.rng = p, rounding, tolerance, rng
        self.passes, self.residual = 0, 0.0
        self.quotients: list[float] = []

    def split(self, part: Part) -> Split:
        linear = part.second_vector(self.rng)
        if self.p is None:
            steps = self._walk(part, linear, [LOWEST_CHOSEN, HIGHEST_CHOSEN])
            candidates = itertools.chain([(2.0, linear)], steps)
            self.p, start = min(candidates, key=lambda step: self._round(part, step[1]).cost)
        else:
            ((_, start),) = deque(self._walk(part, linear, [self.p]), maxlen=1)
        found = _descend(part.laplacian, self.p, start, self.tolerance, MAX_PASSES)
        self.passes += found.passes
        self.residual = max(self.residual, found.residual)
        self.quotients.append(DirichletSum(part.laplacian, self.p).quotient(found.vector))
        return self._round(part, found.vector)

    def _walk(
        self, part: Part, linear: np.ndarray, ends: list[float]
    ) -> Iterator[tuple[float, np.ndarray]]:
        """Rough p-eigenvectors on the way from 2 to each end, each found from the one before."""
        paths = [_steps_to(end) for end in ends]
        done = 0
        for path in paths:
            vector = linear
            for p in path:
                report("Moving p", done / (1 + sum(map(len, paths))))
                found = _descend(part.laplacian, p, vector, PASSING_TOLERANCE, PASSING_PASSES)
                vector, done = found.vector, done + 1
                self.passes += found.passes
                yield p, vector

    def _round(self, part: Part, vector: np.ndarray) -> Split:
        return part.best_split(vector < 0 if self.rounding == "sign" else part.heights(vector))
