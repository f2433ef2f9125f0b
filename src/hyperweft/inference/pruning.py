"""Proofs from a small gap: fix the labels that the bound forces, and eliminate the rest."""

import numpy as np

from hyperweft.inference.elimination import eliminate
from hyperweft.inference.ordering import plan_part
from hyperweft.inference.search import Search

MAX_ENTRIES = 2**23


def close_gap(search: Search) -> None:
    """Any better assignment takes a variable's favourite label, unless its ceiling is higher."""
    if search.over or search.favourites is None or not search.feasible:
        return
    labels, ceilings = search.favourites
    undecided = np.flatnonzero(ceilings > search.score - search.tolerance)
    if 2 * len(undecided) > len(labels):
        return
    plan = plan_part(search.factors, undecided, MAX_ENTRIES // 8, MAX_ENTRIES)
    if len(plan.order) == len(undecided):
        labels = labels.copy()
        eliminate(search.factors, plan, labels)
        search.offer(labels)
        search.bound_by(search.score)
