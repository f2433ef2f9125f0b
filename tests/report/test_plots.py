import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import hyperweft as hw
from hyperweft.report import layout

EDGES = [["a", "b", "c"], ["a", "b"], ["c", "d"], ["d", "e", "f"], ["e", "f"]]
SMALL = hw.Hypergraph.from_edges(EDGES)
KNOWN = {"a": r"$\bad{x$", "f": "<b>_y"}
RESULTS = {
    "cluster": lambda: hw.cluster(SMALL, 2, "spectral"),
    "label": lambda: hw.label(SMALL, KNOWN, method="spread"),
    "embed": lambda: hw.embed(SMALL, 1),
    "spectrum": lambda: hw.spectrum(SMALL, 3),
    "recover": lambda: hw.recover([[0, 1], [1, 2], [0, 2]], [1, -1, -1], {0: 1}),
    "infer": lambda: hw.infer(
        hw.FactorModel.from_tables([[("x", 1)], [("x", 2)]], [[1, 2], [3, 1]])
    ),
}


def planted(k, size):
    rng, codes = np.random.default_rng(0), np.repeat(np.arange(k), size)
    edges = rng.integers(size, size=(4 * k * size, 3)) + size * rng.integers(
        k, size=(4 * k * size, 1)
    )
    edges[::4, 0] = rng.integers(k * size, size=k * size)
    return hw.Hypergraph.from_edges(edges, vertices=range(k * size)), codes


@pytest.mark.parametrize(
    ("verb", "columns", "field"),
    [
        ("cluster", ["cluster"], "labels"),
        ("label", ["label", "confidence", "known"], "labels"),
        ("embed", ["x1"], "coordinates"),
        ("spectrum", ["v1", "v2", "v3"], "eigenvectors"),
        ("recover", ["label", "confidence"], "labels"),
        ("infer", ["value"], "assignment"),
    ],
)
def test_every_result_has_a_frame_a_display_and_a_plot(verb, columns, field):
    result = RESULTS[verb]()
    frame, answer = result.to_frame(), getattr(result, field)
    ids = result.variables if verb == "infer" else result.vertices
    assert list(frame) == columns
    assert frame.index.tolist() == ids.tolist()
    assert frame.iloc[:, 0].tolist() == answer.reshape(len(ids), -1)[:, 0].tolist()
    assert "\n" not in repr(result) and len(repr(result)) < 100
    assert result._repr_html_().count("<tr>") == 1 + min(len(ids), 6)
    for each in (result, pickle.loads(pickle.dumps(result))):
        ax = Figure().subplots()
        assert each.plot(ax) is ax and ax.has_data()
        ax.figure.savefig(io.BytesIO(), format="svg")  # Fails if a name is read as mathematics.


def test_a_frame_joins_the_table_it_came_from():
    table = pd.DataFrame({"x": list("aabb"), "y": list("ccdd")}, index=[40, 10, 30, 20])
    assert table.join(hw.cluster(table, 2).to_frame())["cluster"].tolist() == [0, 0, 1, 1]


def test_the_notebook_display_escapes_values():
    html = RESULTS["label"]()._repr_html_()
    assert "&lt;b&gt;_y" in html and "<b>_y" not in html


def test_a_pickle_leaves_the_data_out():
    result = RESULTS["cluster"]()
    assert pickle.loads(pickle.dumps(result)).data is None
    assert result.data is SMALL


def test_a_small_hypergraph_is_drawn_with_a_spoke_for_each_pin():
    ax = RESULTS["label"]().plot()
    assert len(ax.collections[0].get_segments()) == SMALL.n_pins
    assert sorted(text.get_text() for text in ax.texts) == list("abcdef")
    assert {text.get_text().strip() for text in ax.get_legend().texts} == set(KNOWN.values())
    pyplot.close(ax.figure)


def test_only_contradicted_observations_are_red():
    edges = [[i, j] for i in range(5) for j in range(i)]
    ax = hw.recover(edges, [-1] + [1] * 9).plot(Figure().subplots())
    colours = ax.collections[1].get_edgecolors()
    assert (colours[:, 0] > colours[:, 2]).tolist() == [True] + [False] * 9


@pytest.mark.parametrize(("k", "size"), [(2, 100), (100, 20)])
def test_neighbours_on_the_map_share_a_cluster(k, size):
    (hypergraph, codes), rng = planted(k, size), np.random.default_rng(0)
    chosen = layout.sample(codes, 600, rng)
    places = layout.by_likeness(hypergraph, codes, chosen, rng)
    nearest = cdist(places, places).argsort(axis=1)[:, 1]
    assert (codes[chosen] == codes[chosen][nearest]).mean() > 0.9
    assert np.allclose([places.min(axis=0), places.max(axis=0)], [[0, 0], [1, 1]])


def test_a_long_table_is_mapped_from_a_sample(monkeypatch):
    monkeypatch.setattr(layout, "WALKED_ROWS", 300)
    codes, rng = np.arange(2_000) // 500, np.random.default_rng(0)
    hypergraph = hw.Hypergraph.from_table(rng.normal(6 * np.eye(4)[codes]))
    chosen = layout.sample(codes, 200, rng)
    places = layout.by_likeness(hypergraph, codes, chosen, rng)
    nearest = cdist(places, places).argsort(axis=1)[:, 1]
    assert (codes[chosen] == codes[chosen][nearest]).mean() > 0.9


def test_a_tiny_class_is_in_the_sample():
    codes = (np.arange(100_000) < 5).astype(int)
    chosen = layout.sample(codes, 500, np.random.default_rng(0))
    assert len(set(chosen.tolist())) == 500 and codes[chosen].sum() == 5


def test_equal_rows_and_isolated_vertices_get_a_place():
    hypergraph = hw.Hypergraph.from_edges([range(80)], vertices=range(90))
    ax = hw.cluster(hypergraph, 1).plot(Figure().subplots())
    places = np.asarray(ax.collections[0].get_offsets())
    assert places.shape == (90, 2) and np.isfinite(places).all()
