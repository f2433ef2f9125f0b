from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft import structure as hs
from hyperweft.structure import cheeger, quotients


def complete(n, m):
    return list(combinations(range(n), m))


@st.composite
def small_hypergraphs(draw):
    n, m = draw(st.sampled_from([(5, 2), (8, 2), (11, 2), (5, 4), (6, 4), (6, 4)]))
    rng, edges = np.random.default_rng(draw(st.integers(0, 10**6))), np.array(complete(n, m))
    edges = rng.permutation(edges)[: int(len(edges) * rng.uniform(0.4, 1.2))]
    return hw.Hypergraph.from_edges(edges, rng.choice([1, 1, 2.5], len(edges)), range(n))


def slow_boundaries(h):
    """Every set of hypervertices as a row of bits, and the edges in its boundary."""
    names = complete(h.n_vertices, h.edge_sizes[0] // 2)
    inside = np.arange(2 ** len(names))[:, None] >> np.arange(len(names)) & 1
    crossing = np.zeros((len(inside), h.n_edges), bool)
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        for edge in h.edges:
            if sorted(a + b) == h.members(edge).tolist():
                crossing[:, edge] |= inside[:, i] != inside[:, j]
    return np.array(names), inside, crossing


@given(small_hypergraphs())
def test_expansion_and_its_bounds_agree_with_the_definition(h):
    names, inside, crossing = slow_boundaries(h)
    sizes = inside.sum(axis=1)
    allowed = (sizes > 0) & (2 * sizes <= len(names))
    truth = (crossing[allowed] @ h.weights / sizes[allowed]).min()
    assert hs.hypervertices(h).tolist() == names.tolist()
    assert hs.boundary(h, names[inside[21] == 1]).tolist() == np.flatnonzero(crossing[21]).tolist()
    assert hs.expansion(h).value == pytest.approx(truth)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cheeger, "MAX_EXHAUSTIVE", 0)
        for limit in 100, 0:
            patch.setattr(quotients, "MAX_DENSE", limit)
            found = hs.expansion(h)
            assert found.lower - 1e-9 <= truth <= found.upper + 1e-9
            assert hs.set_expansion(h, found.witness) == pytest.approx(found.upper)
            assert 2 * len(found.witness) <= len(names)


def test_a_bottleneck_is_found_in_a_large_hypergraph():
    ring = [[i % 400, (i + step) % 400] for i in range(400) for step in (1, 2)]
    found = hs.expansion(ring)
    assert 0 < found.lower < found.upper == 6 / 200


@pytest.mark.parametrize("n", [2, 5, 6, 40])
def test_complete_graphs_expand_by_half_their_vertices(n):
    assert hs.expansion(complete(n, 2)).value == (n + 1) // 2


@pytest.mark.parametrize(("m", "count", "phi"), [(6, 20, 0), (4, 15, 1)])
def test_complete_hypergraphs_do_not(m, count, phi):
    assert len(hs.hypervertices(complete(6, m))) == count
    assert hs.expansion(complete(6, m)).value == phi


def test_a_sparse_hypergraph_has_no_expansion_however_many_hypervertices():
    edges = np.arange(8 * 5000).reshape(-1, 8)
    found = hs.expansion(edges)
    assert found.value == len(hs.boundary(edges, found.witness)) == 0
    with pytest.raises(hw.InputError, match="the limit is 100,000,000"):
        hs.hypervertices(edges)


def test_ids_are_the_users_own():
    h = hw.Hypergraph.from_edges({"left": list("abcd"), "right": list("cdef")})
    assert hs.boundary(h, [("b", "a")]).tolist() == ["left"]
    assert hs.boundary(h, [("a", "b"), {"c", "d"}]).tolist() == ["right"]
    assert hs.set_expansion(h, [("c", "d"), ("d", "c")]) == 2
    for subset in [("a",)], [("a", "a")], [("a", "z")], []:
        with pytest.raises(hw.InputError):
            hs.set_expansion(h, subset)


def test_the_expander_condition():
    assert hs.regular_degree(complete(6, 4)) == 6
    assert hs.is_expander(complete(6, 4), c=1 / 6) is True
    assert hs.is_expander(complete(6, 4), c=0.17) is False
    bounds = hs.expansion(complete(10, 6))
    assert hs.is_expander(complete(10, 6), (bounds.lower + bounds.upper) / 2, d=1) is None
    with pytest.raises(hw.InputError, match="give d"):
        hs.is_expander([[0, 1], [1, 2]], c=0.1)
