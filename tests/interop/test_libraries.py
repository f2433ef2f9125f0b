import networkx as nx
import pytest
import xgi
from hypothesis import given
from hypothesis import strategies as st
from samples import hypergraphs, members, structure

import hyperweft as hw
from hyperweft import from_networkx, from_xgi, to_networkx, to_xgi

IDS = st.integers(0, 4) | st.sampled_from("abc")


@pytest.mark.parametrize(("there", "back"), [(to_xgi, from_xgi), (to_networkx, from_networkx)])
@given(h=hypergraphs(IDS, weighted=True, least_size=0) | hypergraphs(IDS, directed=True))
def test_round_trips(there, back, h):
    h = h.with_attributes("vertex", rank=range(h.n_vertices))
    same = back(there(h))
    assert structure(same) == structure(h)
    assert (same.vertices.tolist(), same.edges.tolist()) == (h.vertices.tolist(), h.edges.tolist())
    assert same.vertex_attributes["rank"].tolist() == list(range(h.n_vertices))


def test_xgi_sees_the_same_hypergraph():
    h = hw.Hypergraph.from_edges({"x": [0, 1, 2], "y": [2, 3]}, [3, 5], range(5))
    network = to_xgi(h)
    assert network.nodes.degree(weight="weight").aslist() == h.degrees.tolist()
    assert (xgi.incidence_matrix(network) != h.incidence).nnz == 0
    assert to_xgi(hw.Hypergraph.from_directed([([0], [1, 2])])).edges.head(0) == {1, 2}


def test_from_xgi_keeps_attributes():
    network = xgi.Hypergraph([["a", "b"], ["b"]], name="test")
    network.set_edge_attributes({1: {"weight": 4, "year": 2020}})
    h = from_xgi(network)
    assert (h.weights.tolist(), h.edge_attributes["year"].tolist()) == ([1, 4], [None, 2020])
    assert to_xgi(h)["name"] == "test"
    assert from_xgi(xgi.SimplicialComplex([[1, 2, 3]])).n_edges == 4


def test_pin_weights_go_to_networkx_but_not_to_xgi():
    h = hw.Hypergraph.from_edges([{0: 2, 1: 3}])
    graph = to_networkx(h)
    assert nx.is_bipartite(graph)
    assert graph.edges[1, ("edge", 0)] == {"weight": 3}
    assert structure(from_networkx(graph)) == structure(h)
    with pytest.raises(hw.InputError, match="pin weights"):
        to_xgi(h)


def test_graphs_made_by_networkx():
    graph = nx.davis_southern_women_graph()
    h = from_networkx(graph)
    expected = nx.bipartite.biadjacency_matrix(graph, graph.graph["top"], graph.graph["bottom"])
    assert (h.incidence != expected).nnz == 0
    assert members(from_networkx(nx.path_graph(3), edges=[1])) == [[0, 2]]
    with pytest.raises(hw.InputError, match="'bipartite'"):
        from_networkx(nx.path_graph(3))
    with pytest.raises(hw.InputError, match="not bipartite"):
        from_networkx(nx.path_graph(3), edges=[0])
