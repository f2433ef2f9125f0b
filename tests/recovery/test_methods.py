"""Each method against brute force or dense linear algebra."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft.basics.rows import number_rows
from hyperweft.core.observations import Observations
from hyperweft.generators.parities import noisy_parities, random_edges
from hyperweft.recovery import certificate, exhaustive, gf2, label_propagation, relaxation
from hyperweft.recovery.belief import NO_VERTICES, propagate
from hyperweft.recovery.hypervertices import HypervertexGraph
from hyperweft.recovery.problem import Problem
from hyperweft.recovery.routing import routes_exist
from hyperweft.recovery.sum_product import mean_of, ratio_of

N = 7
ALL = np.array(list(itertools.product([1, -1], repeat=N)))
NUMBERS = st.sampled_from([-1, 1, 1, 0.5, -2.5])
SIGNED_EDGES = st.lists(
    st.tuples(st.lists(st.integers(0, N - 1), min_size=1, max_size=20), NUMBERS), max_size=12
)
HINTS = st.lists(st.sampled_from([0, 0, 0, 1, -1, 0.3]), min_size=N, max_size=N)


def problem_of(signed_edges, hints=(0,) * N):
    edges, signs = [edge for edge, _ in signed_edges], [sign for _, sign in signed_edges]
    return Problem.of(Observations.of(edges, signs, hints, are_known=True))


def all_scores(problem):
    return np.array([problem.score(labels) for labels in ALL])


def signed_graph(rng, n, wrong):
    upper = np.triu(rng.choice([1, -1, 0], (n, n), p=[0.6 - wrong, wrong, 0.4]), 1)
    upper = upper * rng.choice([1, 1, 0.7], (n, n))
    return upper + upper.T


def test_streams_find_the_labels_and_the_same_beliefs_on_any_threads(monkeypatch):
    monkeypatch.setattr("hyperweft.recovery.belief.STREAM_PINS", 1)
    rng = np.random.default_rng(0)
    truth, edges = rng.choice([-1, 1], 500), rng.integers(500, size=(5_000, 4))
    signs = truth[edges].prod(axis=1) * rng.choice([1, -1], 5_000, p=[0.9, 0.1])
    hints, found = truth * rng.choice([1, -1], 500, p=[0.8, 0.2]), []
    for threads in (1, 3):
        with hw.use_threads(threads):
            found.append(hw.recover(edges, signs, hints, "belief-propagation"))
    assert (found[0].labels == truth).all()
    assert (found[0].confidence == found[1].confidence).all()


def test_the_fast_tanh_and_its_inverse():
    for ratio in np.linspace(-30, 30, 601, dtype=np.float32):
        assert mean_of(ratio) == pytest.approx(np.tanh(ratio / 2), abs=1e-6)
    for mean in np.tanh(np.linspace(-4, 4, 601)).astype(np.float32):
        assert ratio_of(mean) == pytest.approx(2 * np.arctanh(float(mean)), abs=1e-5)
    assert mean_of(np.float32(0)) == ratio_of(np.float32(0)) == 0
    assert 16 < ratio_of(np.float32(1)) < 17


@given(SIGNED_EDGES)
def test_reducing_the_edges_keeps_the_differences_between_scores(signed_edges):
    problem = problem_of(signed_edges)
    listed = sum(
        (sign * ALL[:, edge].prod(axis=1) for edge, sign in signed_edges), np.zeros(len(ALL))
    )
    assert np.ptp(all_scores(problem) - listed) < 1e-9
    sets = [frozenset(edge) for group in problem.groups for edge in group.members.T.tolist()]
    assert len(set(sets)) == len(sets) and sum(map(len, sets)) == problem.n_pins
    ours, theirs = problem.components, problem.pins.components()
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_rows_too_wide_for_one_key_are_numbered():
    rows = np.random.default_rng(0).choice([0, 2**31], (300, 6)).astype(np.uint32)
    first, numbers = number_rows(rows)
    assert np.array_equal(rows[first][numbers], rows)
    assert len(first) == len(np.unique(rows, axis=0))


@given(SIGNED_EDGES, HINTS)
def test_exhaustive_confidence_is_the_posterior(signed_edges, hints):
    problem = replace(problem_of(signed_edges, hints), edge_scale=1.3, hint_scale=0.8)
    found = exhaustive.estimate(problem, NO_VERTICES, edges_first=False)
    weights = np.exp(1.3 * all_scores(problem) / 2 + 0.8 * ALL @ hints / 2)
    agree = np.where(problem.observed, found.labels == ALL, True)
    assert np.allclose(found.confidence, weights @ agree / weights.sum())
    assert weights[agree.all(axis=1)].max() == pytest.approx(weights.max())
    assert found.best_score == pytest.approx(all_scores(problem).max())


def test_exhaustive_search_in_several_chunks():
    edges, signs, _, truth = noisy_parities(random_edges(19, 3, 300))
    problem = Problem.of(Observations.of(edges, signs))
    assert np.array_equal(exhaustive.estimate(problem, NO_VERTICES, edges_first=True).labels, truth)


def test_belief_propagation_is_exact_on_a_tree():
    tree = [([0, 1, 2], 1), ([2, 3], -0.5), ([3, 4, 5, 6], 2), ([5], -1)]
    hints = np.array([1, -0.3, 0, 2, 1, 0, -1])
    beliefs = propagate(replace(problem_of(tree, hints), edge_scale=1.3, hint_scale=0.8))
    factors = [1 + np.tanh(1.3 * sign / 2) * ALL[:, edge].prod(axis=1) for edge, sign in tree]
    weights = np.prod(factors, axis=0) * (1 + np.tanh(0.8 * hints / 2) * ALL).prod(axis=1)
    assert np.allclose(np.tanh(beliefs.ratios / 2), weights @ ALL / weights.sum(), atol=2e-3)
    assert beliefs.evidence == pytest.approx(np.log(weights.mean()), abs=2e-3)


@given(SIGNED_EDGES, HINTS)
def test_elimination_finds_a_solution_and_every_free_sign(signed_edges, hints):
    problem = problem_of(signed_edges, hints)
    labels = gf2.solve(problem, problem.hints, gf2.MAX_SYMBOLS)
    assert (labels is not None) == any(map(problem.satisfied_by, ALL))
    assert labels is None or problem.satisfied_by(labels)

    unnoticed = (ALL[:, (problem.hints != 0) | ~problem.observed] == 1).all(axis=1)
    for group in problem.groups:
        unnoticed &= (ALL[:, group.members].prod(axis=1) == 1).all(axis=1)
    anchors = gf2.free_vertices(problem)
    assert (
        unnoticed.sum() == 2 ** len(anchors) == len(np.unique(ALL[unnoticed][:, anchors], axis=0))
    )


def test_elimination_with_hundreds_of_symbols():
    edges, signs, _, truth = noisy_parities(random_edges(1500, 8, 3000), 0)
    problem = Problem.of(Observations.of(edges, signs))
    assert abs(gf2.solve(problem, problem.hints, gf2.MAX_SYMBOLS) @ truth) == 1500
    assert len(gf2.free_vertices(problem)) == 1
    with pytest.raises(gf2.TooManySymbols):
        gf2.solve(problem, problem.hints, 200)


@given(SIGNED_EDGES)
def test_the_hypervertex_form_is_twice_the_score(signed_edges):
    problem = problem_of([*signed_edges, ([0, 1, 2], 100)])
    graph = HypervertexGraph.of_edges(problem.groups, N)
    forms = [lifted @ graph.matrix @ lifted for lifted in map(graph.lift, ALL)]
    assert np.allclose(forms, 2 * all_scores(problem))


def test_the_low_rank_relaxation_reaches_the_convex_optimum():
    cvxpy = pytest.importorskip("cvxpy")
    matrix = signed_graph(np.random.default_rng(0), 15, 0.3)
    gram = cvxpy.Variable(matrix.shape, PSD=True)
    program = cvxpy.Problem(cvxpy.Maximize(cvxpy.trace(matrix @ gram)), [cvxpy.diag(gram) == 1])
    rows = relaxation.maximise(sp.csr_array(matrix), np.random.default_rng(0)).rows
    assert (matrix * (rows @ rows.T)).sum() == pytest.approx(program.solve(), rel=1e-3)


def test_both_proofs_hold_only_where_no_cut_is_negative():
    rng, routed, definite = np.random.default_rng(0), 0, 0
    for _ in range(500):
        matrix = signed_graph(rng, N, rng.uniform(0.02, 0.2))
        optimal = ((ALL @ matrix) * ALL).sum(axis=1).max() <= matrix.sum() + 1e-9
        lowest = np.linalg.eigvalsh(np.diag(matrix.sum(axis=1)) - matrix)[:2]
        by_routes, by_kkt = (
            routes_exist(sp.csr_array(matrix)),
            certificate.kkt_holds(sp.csr_array(matrix), N),
        )
        assert optimal or not (by_routes or by_kkt)
        assert lowest[0] > -1e-9 if by_kkt else lowest[0] < -1e-9 or lowest[1] < 1e-9
        routed, definite = (
            routed + (by_routes and matrix.min() < 0),
            definite + (by_kkt and matrix.min() < 0),
        )
    assert min(routed, definite) > 20


def test_label_propagation_takes_the_vote_of_finished_edges():
    edges = [([0, 1, 2], 1), ([0, 2], -1.5), ([2, 3], -1), ([3, 4, 5], 1)]
    labels = label_propagation.spread(problem_of(edges, [1, 1, 0, 0, 0, 0, 0]))
    assert labels.tolist() == [1, 1, -1, 1, 0, 0, 0]


def test_sweeping_only_the_edges_of_unsure_vertices_changes_no_belief(monkeypatch):
    from hyperweft.recovery import belief

    edges = [*random_edges(2000, 3, 20_000), *random_edges(2020, 4, 2500)]
    problem = Problem.of(Observations.of(*noisy_parities(edges, 0.1, 0.2)[:3]))
    partial_sweeps, sweep_some = [], belief._sweep_some
    monkeypatch.setattr(belief, "_sweep_some", lambda *a: partial_sweeps.append(sweep_some(*a)))
    quick = propagate(problem)
    monkeypatch.setattr(belief, "LOOSE_SHARE", -1)
    whole = propagate(problem)
    assert partial_sweeps and whole.doubts.max() > 0.01
    np.testing.assert_allclose(quick.doubts, whole.doubts, atol=0.005)
    assert quick.evidence == pytest.approx(whole.evidence, rel=1e-3)
