from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from truth import KINDS, chain, dense_laplacian, hypergraphs, random_hypergraph

import hyperweft as hw

H = hw.Hypergraph
spread = partial(hw.label, method="spread")


def dense_scores(h, known, alpha, kind="zhou"):
    sources = np.zeros((h.n_vertices, max(known.values()) + 1))
    sources[list(known), list(known.values())] = 1
    identity = np.eye(h.n_vertices)
    system = identity - alpha * (identity - dense_laplacian(h, kind))
    return (1 - alpha) * np.linalg.solve(system, sources)


def test_the_worked_case():
    result = spread(H.from_edges([[0, 1, 2], [2, 3]]), {0: "a", 3: "b"}, alpha=0.5)
    assert_allclose(result.scores @ [1, -1], [0.6176, 0.1176, -0.0416, -0.6765], atol=1e-4)
    assert result.labels.tolist() == ["a", "a", "b", "b"]


@given(hypergraphs(), st.sampled_from(KINDS), st.floats(0.01, 0.999))
def test_small_awkward_input(h, kind, alpha):
    known = {0: 0, h.n_vertices - 1: 1}
    result, expected = (
        spread(h, known, alpha=alpha, laplacian=kind),
        dense_scores(h, known, alpha, kind),
    )
    assert_allclose(result.scores, expected, atol=1e-9)
    assert_array_equal(result.reached, expected.sum(axis=1) > 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("m", "solver"), [(1_000, "cg"), (400, "edge side")])
def test_each_solver_against_dense_algebra(each_backend, kind, m, solver):
    h, known = random_hypergraph(700, m), {v: v % 5 for v in range(20)}
    result = spread(h, known, laplacian=kind)
    assert result.parameters["solver"] == solver
    assert_allclose(result.scores, dense_scores(h, known, 0.9, kind), atol=1e-5)


def test_faint_scores_still_decide_rightly(each_backend):
    h, known = random_hypergraph(900, 700), {1: 0, 2: 1, 3: 2}
    result = spread(h, known, alpha=0.02, decision="raw")
    expected = dense_scores(h, known, 0.02)[result.reached]
    assert expected.sum(axis=1).min() < 1e-12
    assert (result.labels[result.reached] == expected.argmax(axis=1)).mean() > 0.995


@pytest.mark.parametrize("alpha", [0.5, 0.9, 1 - 1e-7])
def test_on_a_long_chain_the_nearer_end_wins(each_backend, alpha):
    labels = spread(H.from_edges(chain(5_000)), {0: "z", 4_999: "a"}, alpha=alpha).labels
    assert (labels[:2_490] == "z").all()
    assert (labels[2_510:] == "a").all()


def test_what_no_label_reaches_is_none():
    result = spread(H.from_edges([[0, 1], [2, 3]], vertices=range(6)), {0: 0, 5: 1})
    assert result.labels.tolist() == [0, 0, None, None, None, 1]
    assert result.confidence.tolist() == [1, 1, 0, 0, 0, 1]
    assert result.known.tolist() == [True, False, False, False, False, True]


def test_known_labels_come_back_unchanged():
    known = {**dict.fromkeys(range(1, 9), "many"), 0: "one"}
    assert spread(H.from_edges([range(10)]), known, alpha=0.999, decision="raw").labels[0] == "one"


def test_the_commoner_known_class_does_not_take_over():
    h, truth = hw.generators.planted_partition(1_000, 4_000, purity=0.5)
    known = {v: c for c, count in enumerate([40, 5]) for v in np.flatnonzero(truth == c)[:count]}
    assert hw.metrics.accuracy(truth, spread(h, known).labels) > 0.9
    assert hw.metrics.accuracy(truth, spread(h, known, decision="raw").labels) < 0.7


def test_an_unconverged_solve_raises(monkeypatch):
    monkeypatch.setattr("hyperweft.solvers.linear.PLAIN_PRODUCTS", 2)
    monkeypatch.setattr("hyperweft.solvers.linear.MAX_PRODUCTS", 2)
    with pytest.raises(hw.ConvergenceError):
        spread(random_hypergraph(700, 1_000), {0: 0, 1: 1})
