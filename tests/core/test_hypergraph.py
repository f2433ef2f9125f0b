import dataclasses
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from numpy.testing import assert_array_equal
from truth import adjacency, hypergraphs

import hyperweft as hw

H = hw.Hypergraph


def test_counts_weights_and_degrees():
    h = H.from_edges([[0, 1, 2], [2, 3]], weights=[3, 5], vertices=range(5))
    assert (h.n_vertices, h.n_edges, h.n_pins) == (5, 2, 5)
    assert h.degrees.tolist() == [3, 3, 8, 5, 0]
    assert h.incidence.toarray().tolist() == [[1, 0], [1, 0], [1, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("edges", "vertices"),
    [
        ([[9, -2], [4]], [-2, 4, 9]),
        ([["b", "a"], ["007", "7"]], ["007", "7", "a", "b"]),
        ([["7", 7], ["a"]], ["7", 7, "a"]),
        ([[10**15, 1]], [1, 10**15]),
        ([[10**30, 1]], [1, 10**30]),
        (np.array([[3, 1], [1, 2]], np.uint8), [1, 2, 3]),
    ],
)
def test_ids_are_the_users_own_in_the_stated_order(edges, vertices):
    h = H.from_edges(edges)
    assert h.vertices.tolist() == vertices
    assert set(h.members(0).tolist()) == set(edges[0])


def test_a_vertex_and_an_edge_with_one_id_stay_distinct():
    h = H.from_edges({"a": ["b", "c"], "b": ["a", "c"]}, weights={"b": 2, "a": 1})
    assert h.members("a").tolist() == ["b", "c"]
    assert h.edges_of("a").tolist() == ["b"]
    assert h.weights.tolist() == [1, 2]
    assert h.star_expansion().shape == (5, 5)


def test_a_member_listed_twice_counts_once():
    assert H.from_edges([[0, 1, 1, 0]]).incidence.toarray().tolist() == [[1], [1]]
    assert H.from_incidence(sp.coo_array(([1, 1, 0], ([0, 0, 1], [0, 0, 0])))).n_pins == 1


@pytest.mark.parametrize(
    "form", [sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_array, np.array]
)
def test_any_matrix_is_taken_and_left_alone(form):
    dense = np.array([[1.0, 0, 2], [0, -1, 1]])
    matrix = form(dense)
    assert_array_equal(H.from_incidence(matrix).incidence.toarray(), dense != 0)
    assert_array_equal(sp.csr_array(matrix).toarray(), dense)
    weights = H.from_incidence(matrix, pin_weights=True).pin_attributes["weight"]
    assert weights.tolist() == [1, -1, 2, 1]


def test_it_is_immutable():
    matrix, weights = sp.csr_array(np.eye(2)), np.ones(2)
    h = H.from_incidence(matrix, weights)
    matrix.indices[:], weights[:], h.incidence.data[:] = 0, 9, 9
    assert_array_equal(h.incidence.toarray() * h.weights, np.eye(2))
    for array in (h.weights, h.vertices, h.edges, h.degrees, h.incidence.indices):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        h.pins = None


def corrupt_matrix():
    matrix = sp.csr_array(np.eye(2))
    matrix.indices[1] = 7
    return matrix


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: H.from_edges([[0, 1.5]]), "not 1.5"),
        (lambda: H.from_edges([[0, None]]), "not None"),
        (lambda: H.from_edges(["ab"]), "list of vertex ids"),
        (lambda: H.from_edges([1, 2]), "list of vertex ids"),
        (lambda: H.from_edges([[0, 5]], vertices=range(3)), "no declared vertex 5"),
        (lambda: H.from_edges([[0]], vertices=[0, 0]), "given twice"),
        (lambda: H.from_edges([[0, 1]], weights=[1, 2]), "1 number"),
        (lambda: H.from_edges([[0, 1]], weights=["x"]), "must be numbers"),
        (lambda: H.from_directed([[0, 1, 2]]), "a pair"),
        (lambda: H.from_incidence(np.array([[np.nan]])), "NaN"),
        (lambda: H.from_incidence(corrupt_matrix()), "malformed"),
        (lambda: H.from_edges([range(20_000)]).clique_expansion(), "over the limit"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(hw.InputError, match=message):
        build()


@given(hypergraphs())
def test_expansions_and_components(h):
    assert np.allclose(h.clique_expansion().toarray(), adjacency(h, "clique"))
    star, n = h.star_expansion().toarray(), h.n_vertices
    assert_array_equal(star[:n, n:], h.incidence.toarray() * h.weights)
    assert_array_equal(star, star.T)
    graph = nx.from_numpy_array(adjacency(h.unweighted(), "clique"))
    expected = sorted(map(sorted, nx.connected_components(graph)), key=lambda c: (-len(c), c))
    found = h.components()
    assert [np.flatnonzero(found == c).tolist() for c in range(found.max() + 1)] == expected


@given(hypergraphs())
def test_the_dual_of_the_dual_and_a_pickle_are_the_same(h):
    h = h.with_attributes("pin", number=np.arange(h.n_pins))
    assert_array_equal(h.dual().incidence.toarray(), h.incidence.toarray().T)
    for twin in (h.dual().dual(), pickle.loads(pickle.dumps(h))):
        assert_array_equal(twin.incidence.toarray(), h.incidence.toarray())
        assert_array_equal(twin.weights, h.weights)
        assert_array_equal(twin.pin_attributes["number"], np.arange(h.n_pins))


def test_a_subhypergraph_keeps_ids_weights_and_attributes():
    edges = {"x": {"a": 1, "b": 2}, "y": {"b": 3, "c": 4}, "z": {"a": 5}}
    h = H.from_edges(edges, [1, 2, 3]).with_attributes("vertex", age=[7, 8, 9])
    for chosen in (["c", "b"], [False, True, True]):
        part = h.subhypergraph(chosen)
        assert (part.vertices.tolist(), part.edges.tolist()) == (["b", "c"], ["x", "y"])
        assert part.weights.tolist() == [1, 2]
        assert part.vertex_attributes["age"].tolist() == [8, 9]
        assert part.pin_attributes["weight"].tolist() == [2, 3, 4]
    assert h.subhypergraph(edges=["z"]).degrees.tolist() == [3, 0, 0]


def test_directions_follow_their_pins():
    h = H.from_directed([([2, 0], {0: 3, 1: 4})])
    assert {name: array.tolist() for name, array in h.pin_attributes.items()} == {
        "tail": [True, False, True],
        "head": [True, True, False],
        "weight": [3, 4, 1],
    }
    assert h.undirected().unweighted().is_plain


def test_the_edges_of_a_networkx_graph_are_pairs():
    graph = pytest.importorskip("networkx").karate_club_graph()
    h = hw.Hypergraph.from_edges(graph.edges())
    assert h.degrees.tolist() == [degree for _, degree in graph.degree()]
