import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import placed
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score

import hyperweft as hw
from hyperweft import Hypergraph, InputError
from hyperweft.tables import anchors
from hyperweft.tables.table import EncodedTable


def mixed(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(size=rows).round(2)),
            "colour": rng.choice(["red", "green", "blue"], rows),
            "day": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
            "flag": rng.integers(0, 2, rows),
        }
    )


def assert_same(one, other):
    assert one.edges.tolist() == other.edges.tolist()
    assert (one.incidence != other.incidence).nnz == 0
    assert one.weights.tolist() == other.weights.tolist()


def test_the_papers_reading_is_one_hot():
    frame = mixed()
    h, dummies = (
        Hypergraph.from_table(frame, columns="category"),
        pd.get_dummies(frame.astype(object)),
    )
    assert h.n_edges == dummies.shape[1]
    ones = dummies.to_numpy(float)
    np.testing.assert_array_equal((h.incidence @ h.incidence.T).toarray(), ones @ ones.T)
    assert h.table.numbers.shape == (h.n_vertices, 0)
    assert set(h.weights) == {1}


@pytest.mark.parametrize(
    "convert",
    [
        pa.table,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).with_columns(pl.col("colour").cast(pl.Categorical)),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("string"),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.assign(
            size=[f"{v:.2f} €".replace(".", ",") if v == v else "?" for v in frame["size"]],
            day=frame["day"].dt.strftime("%d %b %Y"),
        ),
    ],
)
def test_every_form_of_a_table_gives_one_hypergraph(convert):
    frame = mixed()
    h = Hypergraph.from_table(frame)
    assert_same(Hypergraph.from_table(convert(frame)), h)
    assert (placed(h, convert(frame)) != h.incidence).nnz == 0


def test_arrays():
    values = np.random.default_rng(0).random((30, 2))
    masked = Hypergraph.from_table(np.ma.masked_greater(values, 0.9))
    assert_same(masked, Hypergraph.from_table(np.where(values > 0.9, np.nan, values)))
    records = np.rec.fromarrays(values.T, names="a,b")
    assert [each.name for each in Hypergraph.from_table(records).table.columns[:2]] == ["a", "b"]


def test_the_record_matches_the_edges():
    h = Hypergraph.from_table(mixed())
    table = h.table
    assert [each.kind for each in table.columns] == [
        "number",
        "category",
        "date",
        "category",
        "neighbours",
    ]
    assert [table.columns[i].name for i in table.encoder.edge_columns] == [
        edge.column for edge in h.edges
    ]
    assert table.encoder.number_columns.tolist() == [0, 2]
    np.testing.assert_allclose(table.scores[:, 1].std(), 1, atol=0.01)
    assert h.incidence.has_canonical_format


def test_a_row_joins_the_edges_of_its_nearest_rows():
    h = Hypergraph.from_table(np.random.default_rng(0).normal(size=(100, 3)))
    nearest = np.argsort(cdist(h.table.scores, h.table.scores))[:, : anchors.NEIGHBOURS]
    for row in range(100):
        joined = {edge.value.row for edge in h.edges_of(row) if edge.column == "neighbours"}
        assert joined == set(nearest[row])


def test_categories_count_towards_nearness():
    frame = pd.DataFrame({"x": np.tile(np.arange(100) / 7, 2), "c": np.repeat(["a", "b"], 100)})
    h = Hypergraph.from_table(frame)
    assert all(edge.value.row < 100 for edge in h.edges_of(50) if edge.column == "neighbours")


def test_equal_rows_share_all_edges_and_an_empty_row_has_none():
    frame = mixed().astype(object)
    frame.iloc[1], frame.iloc[2] = frame.iloc[0], None
    h = Hypergraph.from_table(frame)
    assert h.edges_of(0).tolist() == h.edges_of(1).tolist()
    assert not len(h.edges_of(2))


def test_a_long_table_has_a_bounded_number_of_edges(monkeypatch):
    monkeypatch.setattr(anchors, "MAX_ANCHORS", 100)
    points, classes = make_blobs(3000, 4, centers=3, random_state=0)
    h = Hypergraph.from_table(points)
    assert h.table.encoder.edges_of_kind("neighbours").sum() == 100
    assert adjusted_rand_score(classes, hw.cluster(h, 3, "spectral").labels) > 0.95


def test_order_is_what_makes_measurements_cluster():
    points, classes = load_wine(return_X_y=True)
    ordered, unordered = (
        adjusted_rand_score(
            classes, hw.cluster(Hypergraph.from_table(points, columns=kind), 3, "spectral").labels
        )
        for kind in (None, "category")
    )
    assert ordered > 0.85 > 0.5 > unordered


def test_ids_and_ignored_columns():
    frame = pd.DataFrame({"Key": [" b", "a", "B"], "n": [7, 5, 6], "c": list("xxy")}, list("pqr"))
    assert Hypergraph.from_table(frame).vertices.tolist() == ["p", "q", "r"]
    assert Hypergraph.from_table(frame, id="n").vertices.tolist() == [7, 5, 6]
    h = Hypergraph.from_table(frame, id="key", ignore="N")
    assert h.vertices.tolist() == ["b", "a", "B"]
    assert [str(edge) for edge in h.edges] == ["c=x", "c=y"]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        ([[1, 2]], {}, "must be a data frame"),
        ({"a": [1], "b": [1, 2]}, {}, "differ in length"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "more than one column"),
        ({"a": [1]}, {"ignore": ["a"]}, "no columns"),
        ({"a": list(range(30))}, {}, "looks like an id"),
        ({"a": []}, {}, "no rows"),
        ({"a": ["x", ""], "b": [1, 2]}, {"id": "a"}, "empty in row 2"),
        ({"a": ["x", "x"], "b": [1, 2]}, {"id": "a"}, "given twice"),
        ({"a": [{"k": 1}, {"k": 2}]}, {}, "column 'a'"),
    ],
)
def test_bad_tables(frame, options, message):
    with pytest.raises(InputError, match=message):
        Hypergraph.from_table(frame, **options)


def test_new_rows_with_values_not_seen_before():
    h = Hypergraph.from_table(mixed())
    new = {"FLAG": ["1", "7"], "colour": ["RED", "pink"], "size": ["1e9", "big"], "day": ["", ""]}
    rows = EncodedTable.of(new | {"extra": [1, 2]}, h.table.encoder)
    incidence, numbers, notes = rows.incidence(), rows.scores, rows.notes
    joined = [str(e) for e in h.edges[incidence[[0]].indices] if e.column != "neighbours"]
    largest = [f"size={each}" for each in h.table.columns[0].values[-2:]]
    assert joined == [*largest, "colour=red", "flag=1"]
    assert incidence[[1]].nnz == 0
    assert numbers.tolist() == [[3, 0], [0, 0]]
    assert [note.split("over ")[1] for note in notes] == [
        "'big': not a number.",
        "'pink': not seen before.",
        "7: not seen before.",
    ]
    assert placed(h, mixed()[:0]).shape == (0, h.n_edges)
    with pytest.raises(InputError, match="no column 'day'"):
        placed(h, mixed().drop(columns="day"))


def test_new_rows_are_read_in_the_style_of_the_first():
    h = Hypergraph.from_table({"x": ["1,5", "800", "2000"], "d": ["13/1/24", "1/2/24", "2/1/24"]})
    text, typed = {"x": ["2.000"], "d": ["1/2/24"]}, {"x": [2000], "d": ["2024-02-01"]}
    assert (placed(h, text) != placed(h, typed)).nnz == 0
    iso = Hypergraph.from_table({"d": ["2024-01-13", "2024-02-01"]})
    with pytest.raises(InputError, match="ambiguous"):
        placed(iso, {"d": ["1/2/24"]})
