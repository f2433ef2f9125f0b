import itertools

import numpy as np
import pytest

import hyperweft as hw
from hyperweft.metrics import traits


def test_the_edges_that_set_a_class_apart():
    h = hw.Hypergraph.from_edges({"all": range(5), "left": [0, 1, 2], "one": [3]})
    assert traits(h, [0, 0, 1, 1, -1]) == [[("left", 1, 1 / 3)], [("one", 0.5, 0)]]


def test_a_numeric_column_offers_its_best_range():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 3, 300)
    x = np.where(rng.random(300) < 0.1, np.nan, 2 * classes + rng.integers(0, 4, 300))
    h = hw.Hypergraph.from_table({"x": x})
    for number, (trait,) in enumerate(traits(h, classes)):

        def shares(span, inside=classes == number):
            held = (span[0] <= x) & (x <= span[1])
            return held[inside].mean(), held[~inside].mean()

        spans = itertools.combinations_with_replacement(range(8), 2)
        best = max(spans, key=lambda span: np.subtract(*shares(span)))
        assert trait.edge == ("x", best)
        assert trait[1:] == pytest.approx(shares(best))


def test_a_neighbour_edge_is_never_named_even_in_a_part_of_a_table():
    h = hw.Hypergraph.from_table(np.random.default_rng(0).random((60, 2)))
    classes = h.incidence[:, [-1]].toarray()[:, 0].astype(int)
    for whole in (h, h.subhypergraph(range(60))):
        assert {trait.edge.column for trait in traits(whole, classes)[1]} <= {0, 1}
