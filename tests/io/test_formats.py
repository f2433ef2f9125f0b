import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import NAMES, PETS, hypergraphs, members, put, structure

import hyperweft as hw
from hyperweft.io.formats import WRITABLE

INTEGERS = st.integers(-2, 9) | st.just(10**15)


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")

    def through(h, suffix):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            hw.write(h, folder / f"h.{suffix}")
        return hw.read(folder / f"h.{suffix}"), " ".join(str(each.message) for each in caught)

    return through


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "txt", "json", "hgr", "mtx", "npz"])
@given(data=st.data())
def test_a_round_trip_keeps_all_or_warns(round_trip, suffix, data):
    ids = data.draw(st.sampled_from([NAMES, INTEGERS, st.sampled_from([1, 2, "a", "b c"])]))
    directed = suffix in ("csv", "parquet", "json") and data.draw(st.booleans())
    h = data.draw(hypergraphs(ids, suffix != "txt" and data.draw(st.booleans()), directed))
    back, warning = round_trip(h, suffix)
    assert structure(back) == structure(h)
    assert (back.vertices.tolist() == h.vertices.tolist()) != ("vertex ids" in warning)
    assert not warning or suffix not in ("txt", "json", "npz")


@pytest.mark.parametrize("suffix", [*WRITABLE, "txt.gz", "csv.gz"])
def test_a_vertex_in_no_edge_keeps_its_place(round_trip, suffix):
    h = hw.Hypergraph.from_edges([[0, 2], [2, 3]], vertices=range(5))
    assert structure(round_trip(h, suffix)[0]) == structure(h)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_an_empty_edge_is_kept_or_reported(round_trip, suffix):
    back, warning = round_trip(hw.Hypergraph.from_edges([[1], [], [1, 2]]), suffix)
    assert back.edge_sizes.tolist() == ([1, 2] if "1 empty edge" in warning else [1, 0, 2])


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_hypergraph_with_nothing_in_it(round_trip, suffix):
    assert round_trip(hw.Hypergraph.from_edges([]), suffix)[0].incidence.shape == (0, 0)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_the_hypergraph_of_a_table(round_trip, tmp_path, suffix):
    h = hw.read(put(tmp_path, "t.csv", PETS), id="name")
    back, warning = round_trip(h, suffix)
    assert structure(back) == structure(h)
    assert "edge ids" in warning or back.edges.tolist() == list(map(str, h.edges))


@pytest.mark.parametrize("suffix", ["csv", "txt", "hgr", "mtx", "npz"])
def test_attributes_are_not_dropped_silently(round_trip, suffix):
    h = hw.Hypergraph.from_edges([[0, 1]]).with_attributes("vertex", age=[3, 4])
    assert "vertex attributes 'age'" in round_trip(h, suffix)[1]


@pytest.mark.parametrize(
    ("h", "suffix", "message"),
    [
        (hw.Hypergraph.from_edges([[0, 1]], [2]), "txt", "edge weights.*--unweighted"),
        (hw.Hypergraph.from_edges([{0: 1, 1: 2}]), "hgr", "pin weights"),
        (hw.Hypergraph.from_edges([{0: 1, 1: 2}], [2]), "mtx", "both edges and pins"),
        (hw.Hypergraph.from_edges([[0, 1]], [0]), "mtx", "weight of 0"),
        (hw.Hypergraph.from_edges([[0, 1]], [float("nan")]), "json", "weight nan"),
        (hw.Hypergraph.from_directed([([0], [1])]), "npz", "directions.*--undirected"),
        (hw.Hypergraph.from_edges([[1, "1"]]), "csv", "would be one"),
        (hw.Hypergraph.from_edges([["a", "a "]]), "txt", "would not survive"),
        (hw.Hypergraph.from_edges([[0]]), "xlsx", "must end in"),
    ],
)
def test_what_would_change_results_is_refused(tmp_path, h, suffix, message):
    path = put(tmp_path, f"h.{suffix}", "old")
    with pytest.raises(hw.FormatError, match=message):
        hw.write(h, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_shape_options(tmp_path):
    path = put(tmp_path, "e.txt", "0,1\n1,2,3\n3,4,5,6\n7\n")
    assert members(hw.read(path, dual=True))[:2] == [[0], [0, 1]]
    h = hw.read(path, min_edge_size=2, max_edge_size=3)
    assert (members(h), h.n_vertices, h.notes) == (
        [[0, 1], [1, 2, 3]],
        8,
        ("Left out 2 edges for their size.",),
    )
    assert hw.read(path, max_edge_size=3, largest_component=True).vertices.tolist() == [0, 1, 2, 3]
    with pytest.raises(hw.FormatError, match="sizes run from 1 to 4"):
        hw.read(path, min_edge_size=5)


def test_table_options(tmp_path):
    path = put(
        tmp_path,
        "t.dat",
        "id,n,m,c\n" + "".join(f"{i + 5},{i},{i},Red\n" for i in range(30)) + "1,0,0,red\n",
    )
    h = hw.read(path, format="CSV", id="id", ignore="c", columns={None: "category", "M": "number"})
    assert h.vertices[[0, -1]].tolist() == [5, 1]
    assert [(c.name, c.kind) for c in h.table.columns[:2]] == [("n", "category"), ("m", "number")]
    for keep_case in (False, True):
        h = hw.read(path, format="csv", ignore=["id", "n", "m"], keep_case=keep_case)
        assert h.n_edges == 1 + keep_case
    with pytest.raises(hw.FormatError, match="not a table"):
        hw.read(path, format="txt", id="id")
