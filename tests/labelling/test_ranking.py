"""`rank`, against dense algebra and on planted communities."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import put, run

import hyperweft as hw
from hyperweft.labelling import ranking


@pytest.mark.parametrize("on_pins", [False, True])
def test_scores_are_discounted_pagerank(on_pins):
    h = hw.generators.planted_partition(60, 150)[0]
    h = h.with_weights(np.linspace(1, 3, h.n_edges))
    landing = h.incidence.toarray()
    if on_pins:
        h = h.with_attributes("pin", weight=np.linspace(1, 4, h.n_pins))
        landing.T[landing.T > 0] = h.pin_attributes["weight"]
    step = (h.incidence.toarray() * h.weights / h.degrees[:, None]) @ (landing / landing.sum(0)).T
    visits = np.linalg.solve(np.eye(60) - ranking.ALPHA * step.T, np.isin(np.arange(60), [3, 7]))
    expected = visits / h.degrees**ranking.DISCOUNT
    result = hw.rank(h, [7, 3, 7])
    assert_allclose(result.scores, expected / expected.max(), atol=1e-3)
    assert result.top(3).tolist() == np.argsort(-expected)[2:5].tolist()


def test_a_hub_does_not_come_first_for_being_everywhere():
    edges = [["bag", f"item {n}"] for n in range(200)] + [["bag", "gin", "tonic"], ["bag", "gin"]]
    assert hw.rank(hw.Hypergraph.from_edges(edges), "gin").top(1).tolist() == ["tonic"]


def test_a_query_stays_in_its_neighbourhood():
    count = 100_000
    ring = hw.Hypergraph.from_edges((np.arange(count)[:, None] + np.arange(3)) % count)
    result = hw.rank(ring, 500)
    assert sorted(result.top(4)) == [498, 499, 501, 502]
    assert np.count_nonzero(result.scores) < 200


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [([], "no seed"), (["z"], "no vertex 'z'"), ({"a": 1}, "use label"), ([True], "not a mask")],
)
def test_bad_seeds_are_named(seeds, cause):
    with pytest.raises(hw.InputError, match=cause):
        hw.rank(hw.Hypergraph.from_edges([["a", "b"]]), seeds)


def test_the_command_takes_ids_or_a_file_and_shows_the_rows(tmp_path):
    rows = "".join(
        f"p{n},{'red' if n % 2 else 'blue'},{'big' if n % 2 else 'wee'}\n" for n in range(20)
    )
    command = "rank", put(tmp_path, "t.csv", "name,colour,size\n" + rows), "--id", "name", "--seeds"
    by_ids = run(*command, "p1", "p3", "--top", 5)
    found = pd.read_csv(io.StringIO(by_ids.stdout))
    assert (list(found)[:2], found.colour.tolist()) == (["vertex", "score"], ["red"] * 5)
    assert not {"p1", "p3"} & set(found.vertex)
    for name in ("seeds.txt", "seeds.csv"):
        seeds = put(tmp_path, name, "name\np1\n\np3\n")
        assert run(*command, seeds, "--top", 5).stdout == by_ids.stdout
    assert "already uses that file" in run(*command, seeds, "-o", seeds).stderr
    assert "no vertex 'p99'" in run(*command, "p99").stderr
