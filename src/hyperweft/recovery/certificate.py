"""Proofs that labels maximise Σ sign · Π labels over the edges.

Multiply each link of the hypervertex graph by the labels at its ends, so that it is positive where
its edge is satisfied. Any other labelling reverses a set of hypervertices, and loses twice the
weight of the links that leave the set. So the labels are optimal if no cut is negative.
"""

from math import comb

import numpy as np
import scipy.sparse as sp

from hyperweft.recovery import exhaustive
from hyperweft.recovery.hypervertices import MAX_LINKS, HypervertexGraph, count_links
from hyperweft.recovery.problem import Problem
from hyperweft.recovery.routing import MAX_LOOKS, QUICK_LOOKS, routes_exist

# The KKT test factorises a dense matrix of this many hypervertices: 3.2 GB at the limit.
MAX_FACTORISED = 20_000
QUICK_FACTORISED = 2500
QUICK_LINKS, QUICK_HYPERVERTICES = 10**6, 30_000


def prove(
    problem: Problem, labels: np.ndarray, best_score: float | None, thorough: bool
) -> str | None:
    """The name of a proof that the labels are optimal, if one is found."""
    if not labels.all() and not labels[problem.degrees > 0].all():
        return None
    if problem.satisfied_by(labels):
        return "every edge is satisfied"
    if best_score is None and _has_graph(problem, thorough):
        links = signed_links(problem, labels)
        if (links.sum(axis=1) < -exhaustive.tolerance(problem)).any():
            pass  # One hypervertex alone is a negative cut, so both tests must fail.
        elif kkt_holds(links, QUICK_FACTORISED):
            return "KKT conditions"
        elif routes_exist(links, MAX_LOOKS if thorough else QUICK_LOOKS):
            return "cycle packing"
        elif thorough and links.shape[0] > QUICK_FACTORISED and kkt_holds(links, MAX_FACTORISED):
            return "KKT conditions"
    limit = exhaustive.MAX_VERTICES if thorough else exhaustive.QUICK_VERTICES
    if best_score is None and problem.observed.sum() <= limit:
        best_score = exhaustive.best_score(problem)
    if best_score is None or problem.score(labels) < best_score - exhaustive.tolerance(problem):
        return None
    return "exhaustive search"


def signed_links(problem: Problem, labels: np.ndarray) -> sp.csr_array:
    """diag(ŷ) X diag(ŷ)."""
    graph = HypervertexGraph.of_edges(problem.groups, problem.n_vertices)
    lifted = sp.diags_array(graph.lift(labels).astype(float))
    return sp.csr_array(lifted @ graph.matrix @ lifted)


def kkt_holds(links: sp.csr_array, limit: int) -> bool:
    """Is diag(ŷ ∘ Xŷ) − X positive semidefinite? That is the Laplacian of the signed links.

    Constants are always in its null space, so one hypervertex of each component is left out and the
    rest must be strictly definite. An eigensolver could miss an eigenvalue; Cholesky cannot.
    """
    from scipy.linalg.lapack import dpotrf
    from scipy.sparse.csgraph import connected_components

    components = connected_components(links, directed=False)[1]
    kept = np.isin(components, components[links.indices[links.data < 0]])
    kept[np.unique(components, return_index=True)[1]] = False
    if not 0 < (size := int(kept.sum())) <= limit:
        return size == 0
    # More than the factorisation's rounding error can amount to (Rump, BIT 46, 2006).
    shift = 2 * (size + 2) * np.finfo(float).eps * np.abs(links.data).sum()
    laplacian = sp.csr_array(sp.diags_array(links.sum(axis=1) - shift) - links)[kept][:, kept]
    return dpotrf(laplacian.toarray(order="F"), overwrite_a=True, clean=False)[1] == 0


def _has_graph(problem: Problem, thorough: bool) -> bool:
    """Unless asked, a large graph is built only if it is dense enough for a proof to be likely."""
    links, order = count_links(problem.groups), problem.groups[-1].order
    if links > (MAX_LINKS if thorough else QUICK_LINKS):
        return False
    if thorough or links < (20_000 if order <= 2 else 2000):
        return True
    halves = comb(int(problem.observed.sum()), (order + 1) // 2)
    return 3 * halves < links and halves <= QUICK_HYPERVERTICES
