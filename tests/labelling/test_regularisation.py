"""Labelling by the p-Laplacian and by the range, against CVXPY and against spreading."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import put, run
from truth import KINDS, chain, hypergraphs, random_hypergraph

import hyperweft as hw
from hyperweft.operators.energies.dirichlet_dual import DirichletDual
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.dual_ascent import dual_ascent

METHODS = ["p-laplacian", "range"]
KNOWN = {0: "a", 1: "b", 2: "c", 5: "a"}


@pytest.fixture(scope="module")
def small():
    return random_hypergraph(12, 16)


@pytest.fixture(scope="module")
def planted():
    h, truth = hw.generators.planted_partition(300, 1_800, 3)
    return h, truth, dict(enumerate(truth[:30].tolist()))


def optimum(h, known, mu, p, kind):
    """The minimiser for the class "a", by a conic solver. The kind "range" is Hein's energy."""
    cp = pytest.importorskip("cvxpy")
    psi, y = cp.Variable(h.n_vertices), np.array([known.get(v) == "a" for v in h.vertices], float)
    if kind == "range":
        edges = zip(h.incidence.T.toarray() > 0, h.weights, strict=True)
        terms = [w * cp.pos(cp.max(psi[e]) - cp.min(psi[e])) ** p for e, w in edges]
    else:
        slopes = np.array([hw.calculus.gradient(h, e, kind).toarray() for e in np.eye(len(y))])
        terms = [cp.norm(slopes[:, v].T @ psi) ** p for v in range(len(y))]
    cp.Problem(cp.Minimize(sum(terms) + mu * cp.sum_squares(psi - y))).solve(cp.CLARABEL)
    return psi.value, y


@pytest.mark.parametrize("mu", [0.05, 2])
@pytest.mark.parametrize(
    ("p", "kind"), [(1, "zhou"), (1, "saito"), (1.1, "clique"), (1.5, "saito"), (4, "zhou")]
)
def test_both_solvers_reach_the_optimum_within_their_bound(small, p, kind, mu):
    expected, y = optimum(small, KNOWN, mu, p, kind)
    for solver in ("quasi-newton", "gauss-jacobi"):
        result = hw.label(
            small, KNOWN, method="p-laplacian", p=p, mu=mu, laplacian=kind, solver=solver
        )
        bound = result.residual * np.linalg.norm(expected - y)
        assert result.residual <= 1e-3
        assert np.linalg.norm(result.scores[:, 0] - expected) <= bound + 2e-4


@pytest.mark.parametrize("p", [1, 1.25, 1.5])
def test_the_dual_reaches_the_optimum(small, p):
    expected, y = optimum(small, KNOWN, 2, p, "saito")
    energy = DirichletDual(small.pins, Laplacian.of(small, "saito"), p)
    assert_allclose(dual_ascent(energy, y[None], 2, 1e-5).points[0], expected, atol=2e-4)


@pytest.mark.parametrize("mu", [0.1, 5, 50])
@pytest.mark.parametrize("p", [1, 2])
def test_the_range_reaches_the_optimum(small, p, mu):
    result = hw.label(small, KNOWN, method="range", p=p, mu=mu, tolerance=1e-5)
    assert_allclose(result.scores[:, 0], optimum(small, KNOWN, mu, p, "range")[0], atol=2e-4)


@given(hypergraphs(), st.sampled_from(KINDS))
def test_at_2_it_is_spreading(h, kind):
    known = {0: "a", h.n_vertices - 1: "b"}
    ours = hw.label(h, known, method="p-laplacian", p=2, mu=0.25, laplacian=kind, tolerance=1e-6)
    linear = hw.label(h, known, method="spread", alpha=0.8, laplacian=kind)
    assert_allclose(ours.scores, linear.scores, atol=1e-4)
    assert_array_equal(ours.reached, linear.reached)


@settings(max_examples=80)
@given(hypergraphs(), st.sampled_from([1, 1.05, 1.5, 3, 8]), st.sampled_from([1e-3, 0.3, 1e4]))
def test_it_converges_for_any_p_and_mu(h, p, mu):
    result = hw.label(h, {0: "a", 1: "b"}, method="p-laplacian", p=p, mu=mu)
    assert result.residual <= 1e-3
    assert np.isfinite(result.scores).all()
    assert result.labels[:2].tolist() == ["a", "b"]


@pytest.mark.parametrize("method", METHODS)
def test_cross_validation_finds_planted_classes(planted, method):
    h, truth, known = planted
    stages = set()
    with hw.on_progress(lambda stage, *_: stages.add(stage)):
        result = hw.label(h, known, method=method, mu=[1, 10])
    assert np.mean(result.labels != truth) < 0.05
    assert result.parameters["validation_error"] < 0.2
    assert "cross-validation" in result.notes[0]
    assert "Cross-validating" in stages


def test_cross_validation_avoids_a_mu_that_flattens_the_scores(planted):
    h, _, known = planted
    result = hw.label(h, known, method="p-laplacian", p=1, mu=[1e-3, 10])
    assert result.parameters["mu"] == 10


@pytest.mark.parametrize("method", METHODS)
def test_flat_scores_are_not_read_as_labels(planted, method):
    h, truth, known = planted
    result = hw.label(h, known, method=method, p=1, mu=1e-3)
    assert np.mean(result.labels != truth) < 0.05
    assert "Labelled by spreading" in result.notes[-1]


@pytest.mark.parametrize("method", METHODS)
def test_a_component_without_a_label_is_not_reached(method):
    h = hw.Hypergraph.from_edges([*chain(6), [6, 7]], vertices=range(9))
    result = hw.label(h, {0: "a", 5: "b"}, method=method, p=2, mu=1)
    assert result.labels.tolist() == [*"aaabbb", None, None, None]
    assert hw.label(h, {0: "a"}, method=method).labels.tolist() == [*"aaaaaa", None, None, None]


def test_the_papers_single_column(small):
    options = {"method": "p-laplacian", "p": 2, "mu": 1, "tolerance": 1e-6}
    columns = hw.label(small, {0: "a", 1: "b"}, **options).scores
    signed = hw.label(small, {0: "a", 1: "b"}, decision="sign", **options).scores
    assert_allclose(signed[:, 1], columns[:, 1] - columns[:, 0], atol=1e-5)


def test_single_precision_gives_the_same_minimiser(planted, monkeypatch):
    h, _, known = planted
    options = {"method": "p-laplacian", "p": 1.5, "mu": 0.1, "tolerance": 1e-5}
    expected = hw.label(h, known, **options).scores
    monkeypatch.setattr("hyperweft.operators.energies.dirichlet.LARGE", 0)
    assert_allclose(hw.label(h, known, **options).scores, expected, atol=1e-4)


def test_a_solve_that_stops_short_is_an_error(planted, monkeypatch):
    monkeypatch.setattr("hyperweft.solvers.dual_ascent.MAX_PASSES", 2)
    with pytest.raises(hw.ConvergenceError, match="after 2 passes"):
        hw.label(planted[0], planted[2], method="range", p=2, mu=1)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("p-laplacian", {"p": 0.9}, "at least 1"),
        ("p-laplacian", {"p": [2, np.inf]}, "finite"),
        ("p-laplacian", {"p": []}, "empty list"),
        ("p-laplacian", {"mu": 0}, "mu must be"),
        ("p-laplacian", {"solver": "newton"}, "gauss-jacobi"),
        ("p-laplacian", {"decision": "sign"}, "two classes"),
        ("range", {"p": 1.5}, "1 or 2"),
        ("range", {"mu": -1}, "mu must be"),
    ],
)
def test_refusals(small, method, options, message):
    with pytest.raises(hw.InputError, match=message):
        hw.label(small, KNOWN, method=method, **options)


@pytest.fixture(scope="module")
def sharded(planted, tmp_path_factory):
    pins, path = planted[0].incidence.tocoo(), tmp_path_factory.mktemp("pins") / "pins.parquet"
    pd.DataFrame({"vertex": pins.row, "edge": pins.col}).to_parquet(path)
    return hw.shard(path, memory_limit="500kB")


@pytest.mark.parametrize(
    "options", [{"p": 1.5, "mu": 0.1}, {"p": 1, "mu": 2}, {"p": [3, 2], "mu": 1}]
)
def test_shards_give_the_result_in_memory(planted, sharded, options):
    h, _, known = planted
    ours, theirs = (hw.label(each, known, method="p-laplacian", **options) for each in (sharded, h))
    assert len(sharded.pins.backend.shards) > 1
    assert ours.parameters["p"] == theirs.parameters["p"]
    assert_allclose(ours.scores, theirs.scores, atol=1e-4)
    assert_array_equal(ours.labels, theirs.labels)


def test_the_range_refuses_shards(planted, sharded):
    with pytest.raises(hw.NotDistributedError, match="'range'"):
        hw.label(sharded, planted[2], method="range")


@pytest.mark.parametrize("options", ["p-laplacian -p 1.5 --solver gauss-jacobi", "range -p 2"])
def test_the_command_line(tmp_path, options):
    edges = put(tmp_path, "edges.txt", "0 1 2\n0 1\n2 3\n3 4 5\n4 5\n")
    labels = put(tmp_path, "known.csv", "0,a\n5,b\n")
    result = run("label", edges, "--labels", labels, "--mu", 1, "--method", *options.split())
    assert [line.split(",")[1] for line in result.stdout.splitlines()[1:]] == [*"aaabbb"]


@pytest.mark.parametrize("solver", ["quasi-newton", "gauss-jacobi"])
@pytest.mark.parametrize("p", [1, 4])
def test_mushroom_converges_where_the_papers_iteration_does_not(shared, p, solver):
    frame = pd.read_csv(shared / "data/tables/agaricus-lepiota.data", header=None)
    h = hw.Hypergraph.from_table(frame, ignore=[0, 11], columns="category")
    options = {"laplacian": "saito", "decision": "sign", "solver": solver}
    result = hw.label(h, frame[0][::10].to_dict(), method="p-laplacian", p=p, mu=0.01, **options)
    assert result.residual <= 1e-3
