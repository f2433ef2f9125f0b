import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft.core import ids, names


@given(
    st.lists(st.lists(st.text("ab\0é\ud800😀", max_size=3) | st.just(7), max_size=4), min_size=1)
)
def test_many_names_are_numbered_as_few_are(edges):
    few = hw.Hypergraph.from_edges(edges)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ids, "MANY_NAMES", 1)
        patch.setattr(names, "RUN_MENTIONS", 3)
        many = hw.Hypergraph.from_edges(edges)
    assert many.vertices.tolist() == few.vertices.tolist()
    assert [set(many.members(i)) for i in range(len(edges))] == list(map(set, edges))


def test_names_ascend_across_buckets(monkeypatch):
    monkeypatch.setattr(names, "RUN_MENTIONS", 50)
    mentions = [f"é{each}" for each in np.random.default_rng(0).integers(300, size=2_000)]
    found, positions = names.encode_groups([mentions], len(mentions))
    assert (found.tolist(), found[positions].tolist()) == (sorted(set(mentions)), mentions)
