from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

import hyperweft as hw
from hyperweft import metrics


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1, max_size=30))
def test_scores_against_scikit_learn_and_brute_force(pairs):
    truth, labels = np.array(pairs).T
    ari, nmi = (
        peer.adjusted_rand_score(truth, labels),
        peer.normalized_mutual_info_score(truth, labels),
    )
    assert metrics.adjusted_rand_index(truth, labels) == pytest.approx(ari, abs=1e-9)
    assert metrics.normalized_mutual_information(truth, labels) == pytest.approx(nmi, abs=1e-9)
    least = min(np.mean(np.array(names)[truth] != labels) for names in permutations(range(4)))
    assert metrics.matching_error(truth, labels) == pytest.approx(least)


def test_missing_truth_is_left_out_and_missing_labels_are_wrong():
    truth, labels = ["a", "a", "b", None, "b"], ["a", "a", "a", "b", None]
    assert metrics.accuracy(truth, labels) == metrics.purity(truth, labels) == 0.5


def test_modularity_of_a_graph_is_newmans():
    graph = nx.karate_club_graph()
    clubs = [graph.nodes[v]["club"] for v in graph]
    parts = [{v for v in graph if clubs[v] == club} for club in set(clubs)]
    expected = nx.community.modularity(graph, parts, weight=None)
    assert metrics.modularity(hw.Hypergraph.from_edges(list(graph.edges)), clubs) == pytest.approx(
        expected
    )
