"""Which components deserve a cluster or a dimension of their own."""

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.chunks import group_totals
from hyperweft.operators.laplacian import Laplacian

SMALL_SHARE = 0.1


def major_components(laplacian: Laplacian, k: int) -> Laplacian:
    """Leave out the components under a tenth of the average size of k clusters.

    Each would claim a zero eigenvalue, and the large component would never be divided. If every
    component is that small, the largest sets the scale.
    """
    return laplacian.on_components(major_count(group_totals(laplacian.components), k))


def major_count(sizes: np.ndarray, k: int) -> int:
    """How many components, of these descending sizes, `major_components` keeps."""
    least = SMALL_SHARE * sizes.sum() / k
    if sizes[0] < least:
        least = SMALL_SHARE * sizes[0]
    enough_for_k = np.searchsorted(np.cumsum(sizes), k) + 1
    return max(int((sizes >= least).sum()), int(enough_for_k))


def left_out_notes(whole: Laplacian, major: Laplacian, fate: str) -> tuple[str, ...]:
    notes = []
    if small := np.count_nonzero(whole.active & ~major.active):
        count = whole.n_components - major.n_components
        vertices = counted(small, "vertex", "vertices")
        notes.append(f"{fate}: {vertices} in {counted(count, 'small component')}.")
    return (*notes, *isolated_notes(whole.active, fate))


def isolated_notes(active: np.ndarray, fate: str) -> tuple[str, ...]:
    count = np.count_nonzero(~active)
    return (f"{fate}: {counted(count, 'isolated vertex', 'isolated vertices')}.",) if count else ()
