"""The parts of the blend, against slow and obvious versions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

import hyperweft as hw
from hyperweft.labelling.auto.blend import Blend, softmax
from hyperweft.labelling.auto.models.field import Field, Filter
from hyperweft.labelling.auto.models.walks import Walker
from hyperweft.labelling.auto.serial_algebra import serial_algebra


def test_a_field_holds_out_as_if_fitted_again():
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(12, 5)), rng.normal(size=(12, 3))
    filters = [Filter(rng.random(5), 0.3)]
    field = Field(points, targets, filters)
    for row in range(12):
        without = Field(np.delete(points, row, 0), np.delete(targets, row, 0), filters)
        assert_allclose(field.held_out[:, row], without.scores(points)[:, row], atol=1e-5)
    assert_allclose(field.influence(points[:1]) @ targets, field.scores(points)[:, 0], atol=1e-5)


def test_a_walk_sums_powers_of_the_step(each_backend):
    h = hw.generators.planted_partition(30, 60)[0]
    step = np.eye(30) - hw.laplacian(h, "saito") @ np.eye(30)
    sources = np.eye(30, 2, dtype=np.float32)
    expected = sum(np.linalg.matrix_power(0.8 * step, t) for t in range(6)) @ sources
    assert_allclose(Walker.of(h).walk(sources, 5, decay=0.8), expected, atol=1e-5)


def test_the_blend_finds_the_model_and_the_sharpness_behind_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 2_000, 4))
    codes = (2 * scores[1] + rng.gumbel(size=(2_000, 4))).argmax(axis=1)
    blend = Blend.fit(scores, codes, np.ones(3), np.ones(3))
    assert blend.weights == pytest.approx([0, 2, 0], abs=0.25)
    found = blend.probabilities(np.tensordot(blend.weights, scores, 1))
    assert np.abs(found - softmax(2 * scores[1])).mean() < 0.02


def test_overlapping_callers_leave_the_threads_as_they_were():
    def threads():
        return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

    with serial_algebra():
        pass
    before, early, late = threads(), serial_algebra(), serial_algebra()
    early.__enter__()
    with late:
        early.__exit__(None, None, None)
        assert set(threads()) <= {1}
    assert threads() == before
