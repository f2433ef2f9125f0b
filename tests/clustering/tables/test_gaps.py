"""What counts as a gap between two components."""

import numpy as np
import pytest
import scipy.sparse as sp

from hyperweft.clustering.tables.gaps import groups_of
from hyperweft.models.cells import Cells
from hyperweft.models.student_mixture import TIED_DIAGONAL, fit_mixture


def count_groups(points, side):
    numbers, nothing = points.T.astype(np.float32), sp.csr_array((len(points), 0), dtype=np.float32)
    blur = np.full(len(numbers), 0.003, np.float32)
    cells = Cells(numbers, np.ones(numbers.shape, bool), blur, nothing, np.zeros(0, int))
    model = fit_mixture(cells, np.array([side, ~side]), TIED_DIAGONAL, 1).model
    return groups_of(cells, model, np.random.default_rng(0)).max() + 1


@pytest.mark.parametrize(("distance", "count"), [(3, 1), (5, 2)])
def test_two_bell_curves(distance, count):
    side = np.arange(1_000) < 400
    points = np.random.default_rng(0).normal(distance * side[:, None] * [0.6, 0.8])
    assert count_groups(points, side) == count


def test_a_coarse_step_is_no_gap():
    points = np.random.default_rng(0).normal(size=(1_000, 1)).round().clip(-1, 2)
    assert count_groups(points, points[:, 0] > 0) == 1


def test_many_columns_part_no_rows_by_chance():
    points = np.random.default_rng(0).normal(size=(120, 600))
    assert count_groups(points, np.arange(120) < 60) == 1
