"""The mixture's fast sums, against SciPy's densities."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from hyperweft.models.cells import Cells
from hyperweft.models.student_mixture import (
    DIAGONAL,
    FULL,
    TIED,
    TIED_DIAGONAL,
    StudentMixture,
    fit_mixture,
)


def cells_of(numbers, codes=None):
    values = np.zeros((len(numbers), 0)) if codes is None else np.eye(3)[codes]
    return Cells(
        np.nan_to_num(numbers.T).astype(np.float32),
        ~np.isnan(numbers.T),
        np.full(numbers.shape[1], 1e-7, np.float32),
        sp.csr_array(values, dtype=np.float32),
        np.zeros(values.shape[1], int),
    )


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("correlated", [False, True])
def test_the_density_integrates_out_a_missing_number(correlated, tied):
    rng = np.random.default_rng(0)
    roots, means, numbers = (rng.normal(size=s) for s in ((2 - tied, 4, 6), (2, 4), (30, 4)))
    scales, shares = roots @ roots.mT * (np.eye(4) + correlated), np.array([0.3, 0.7])
    odds, codes = rng.dirichlet(np.ones(3), 2), rng.integers(3, size=30)
    numbers[np.arange(20), rng.integers(4, size=20)] = np.nan
    kept = scales if correlated else np.einsum("kdd->kd", scales)
    expected = StudentMixture(shares, means, kept, 5.0, np.log(odds)).expect(
        cells_of(numbers, codes)
    )
    joint = np.log(shares[:, None] * odds[:, codes])
    for i, (row, seen) in enumerate(zip(numbers, ~np.isnan(numbers), strict=True)):
        for c in range(2):
            scale = scales[0 if tied else c][seen][:, seen]
            joint[c, i] += multivariate_t(means[c, seen], scale, df=5).logpdf(row[seen])
    assert expected.log_likelihood == pytest.approx(logsumexp(joint, axis=0).sum(), rel=1e-5)
    assert_allclose(expected.responsibilities, np.exp(joint - logsumexp(joint, axis=0)), atol=1e-5)


def test_three_missing_numbers_are_filled_in_by_regression():
    rng = np.random.default_rng(0)
    root, row = rng.normal(size=(5, 9)), np.array([[1.0, -2, np.nan, np.nan, np.nan]])
    scale = root @ root.T
    model = StudentMixture(np.ones(1), np.zeros((1, 5)), scale[None], 9.0, np.zeros((1, 0)))
    filled = model.expect(cells_of(row)).fills[0, 2:, 0]
    assert_allclose(filled, scale[2:, :2] @ np.linalg.solve(scale[:2, :2], row[0, :2]), atol=1e-4)


@pytest.mark.parametrize("truth", [TIED_DIAGONAL, DIAGONAL, TIED, FULL], ids=lambda c: c.name)
def test_the_score_picks_the_true_covariance_and_the_fit_finds_it(truth):
    rng, classes = np.random.default_rng(0), np.arange(4_000) % 2
    roots = np.eye(3) + truth.correlated * np.array([np.tri(3, k=-1), np.tri(3, k=-1).T]) / 2
    roots = roots[[0, 0]] if truth.tied else roots * [[[1]], [[1.6]]]
    numbers = np.einsum("nij,nj->ni", roots[classes], rng.normal(size=(4_000, 3)))
    numbers += 8 * classes[:, None]
    numbers[rng.random(numbers.shape) < 0.08] = np.nan
    start, kinds = np.eye(2)[classes].T, (TIED_DIAGONAL, DIAGONAL, TIED, FULL)
    best = max((fit_mixture(cells_of(numbers), start, c, 50) for c in kinds), key=lambda f: f.score)
    assert best.covariance == truth
    scales = best.model.scales if truth.correlated else best.model.scales[:, None] * np.eye(3)
    assert_allclose(scales, (roots @ roots.mT)[: len(scales)], rtol=0.12, atol=0.12)


def test_the_tails_keep_outliers_from_moving_a_component():
    numbers = np.random.default_rng(0).normal(size=(500, 2))
    numbers[:25] += 30
    model = fit_mixture(cells_of(numbers), np.ones((1, 500)), DIAGONAL, 50).model
    assert model.tails == 3
    assert np.abs(model.means).max() < 0.2  # The plain mean is 1.5.
