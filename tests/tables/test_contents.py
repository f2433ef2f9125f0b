"""What a column holds is recognised with no option: lists, prose, vectors, codes and boxes."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgi

import hyperweft as hw
from hyperweft.estimators import HypergraphClustering
from hyperweft.metrics import adjusted_rand_index

N = 200
RNG = np.random.default_rng(0)
GROUP = np.arange(N) % 2
OPTIONS = ["Chess", "Editor (vim, emacs; nano)", "Reading", "Shell", "Long walks", "Go"]
TICKED = [[o for o in OPTIONS if RNG.random() < 0.4] for _ in range(N)]
WORDS = [
    "my",
    "card",
    "was",
    "lost",
    "where",
    "is",
    "the",
    "money",
    "please",
    "send",
    "new",
    "pin",
    "today",
    "late",
    "fee",
]


def column(cells, name="c"):
    return hw.Hypergraph.from_table({name: cells, "other": GROUP}).table.columns[0]


@pytest.mark.parametrize("spell", [*(m.join for m in (", ", ";", " | ", "\n", " / ", "、")), repr])
def test_lists_in_a_cell_are_tags(spell):
    h = hw.Hypergraph.from_table({"c": list(map(spell, TICKED))})
    assert [sorted(edge.value for edge in h.edges_of(row)) for row in range(N)] == list(
        map(sorted, TICKED)
    )


@pytest.mark.parametrize(
    ("mark", "name"), [("; ", "Name{}, A."), (", ", "Name{} A."), (" and ", "Name{}, Al")]
)
def test_authors_are_tags_though_few_come_again(mark, name):
    authors = [map(name.format, RNG.choice(1500, RNG.integers(1, 7))) for _ in range(N)]
    read = column(list(map(mark.join, authors)))
    assert (read.kind, len(read.values[0].split())) == ("tags", 2)


def test_ticked_numbers_are_tags():
    cells = [",".join(str(OPTIONS.index(each)) for each in own) for own in TICKED]
    assert sorted(column(cells).values) == list("012345")
    assert sorted(
        column([cell.replace(",", " ").replace("0", "rye") for cell in cells]).values
    ) == [*"12345", "rye"]
    assert sorted(column(["1", "2", "1,2", "2,3", "1,3"] * 40).values) == list("123")
    assert column(["1", "2", "1,5", "2,5", "3"] * 40).kind == "number"


@pytest.mark.parametrize(
    "values",
    [
        ["Yes, often", "Yes, seldom", "No"],
        ["Paris, France", "Lyon, France", "Bonn, Germany", "Paris, Texas"],
        ["$0 - $24,999", "$25,000 - $49,999", "$150,000+"],
        ["2:1", "1:2", "0:0", "1:0", "0:2"],
        ["a;b;c", "b;a;c", "c;b;a"],
        ["Very good", "Good", "Poor", "Very poor"],
        ["N/A", "Own/mortgage", "Rent"],
        ["Neither agree nor disagree at all", "I strongly agree with this", "I do not know"],
    ],
)
def test_phrases_are_categories(values):
    assert sorted(column(RNG.choice(values, N).tolist()).values) == sorted(values)


def test_sentences_and_titles_are_words():
    sentences = [", ".join(" ".join(RNG.choice(WORDS, 4)) for _ in range(2)) for _ in range(N)]
    titles = RNG.choice([" ".join(RNG.choice(WORDS, 3)) for _ in range(40)], N).tolist()
    for cells in (sentences, titles):
        assert column(cells).kind == "words"
        assert len(set(column(cells).values) ^ set(WORDS)) < 3  # But those in most rows.
    assert (
        column(
            ["".join(RNG.choice(list("我的卡丢了钱在哪里请寄新密码"), 9)) for _ in range(N)]
        ).kind
        == "words"
    )
    assert (
        column(titles, "Full name").kind
        == column([f"u{i % 9}@a.example" for i in range(N)]).kind
        == "id"
    )


VECTORS = RNG.normal(size=(N, 6)) + 5 * GROUP[:, None]


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"v": VECTORS.tolist()}),
        pl.DataFrame({"v": VECTORS.astype("float32")}),
        pd.DataFrame({"v": list(VECTORS)}),
        pd.DataFrame({"v": list(map(str, VECTORS.tolist()))}),
    ],
    ids=["arrow", "polars", "pandas", "text"],
)
def test_vectors_are_numbers(table):
    np.testing.assert_allclose(hw.Hypergraph.from_table(table).table.numbers, VECTORS, 1e-6)
    result = hw.cluster(table, 2)
    assert adjusted_rand_index(GROUP, result.labels) == 1
    assert hw.extend(table, result)(table[:9]).labels.tolist() == result.labels[:9].tolist()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (RNG.integers(1, 6, N), [99]),
        (RNG.integers(1, 6, N), [-9, 98, 99]),
        (RNG.normal(5, 20, N), [-999]),
        (RNG.lognormal(7, 1, N), [-99]),
        (RNG.integers(1000, 9000, N), [-9, -8]),
        (RNG.integers(18, 66, N), [99]),
    ],
)
def test_codes_for_no_answer_are_missing(values, codes):
    cells = np.append(np.resize(codes, 9), values[9:])
    h = hw.Hypergraph.from_table({"c": cells})
    assert np.flatnonzero(h.table.missing).tolist() == list(range(9))
    assert "in 9 rows as no answer" in h.notes[-1]
    assert np.isnan(h.table.columns[0].parse(np.array(codes))[0]).all()
    assert not hw.Hypergraph.from_table({"c": cells}, columns="number").table.missing.any()


@pytest.mark.parametrize(
    "values", [np.arange(N) % 100, [9, 19, 29, 99] * 50, np.arange(N) % 30 - 9]
)
def test_the_same_numbers_among_their_like_are_numbers(values):
    assert not hw.Hypergraph.from_table({"c": np.array(values)}).table.missing.any()


@pytest.mark.parametrize("tick", ["Chess", 1.0, True])
def test_an_empty_tick_box_is_no(tick):
    h = hw.Hypergraph.from_table({"c": [tick, None, None, tick]})
    assert h.members(("c", "no")).tolist() == [1, 2]
    assert h.table.columns[0].parse([None])[0].tolist() == [[1]]


def test_a_price_of_99_is_one():
    for name, spell in (("price_usd", int), ("plan", "${}.00".format)):
        assert column(list(map(spell, [0, 5, 12, 99] * 50)), name).no_answer == ()


def test_the_order_of_bytes_does_not_matter():
    table = hw.Hypergraph.from_table(np.array([[16], [2], [5]], ">i4")).table
    assert table.numbers.ravel().tolist() == [16, 2, 5]


EDGES = [RNG.choice(np.flatnonzero(e % 2 == GROUP), 4, replace=False).tolist() for e in range(500)]
EDGES += [[0, 1], [2, 3]]


def test_a_dense_incidence_and_other_libraries_graphs_are_taken_as_they_are():
    dense = hw.Hypergraph.from_edges(EDGES).incidence.toarray()
    graph = nx.Graph(edge[i : i + 2] for edge in EDGES for i in range(len(edge) - 1))
    for data in (dense, xgi.Hypergraph(EDGES), graph):
        result = hw.cluster(data)
        assert adjusted_rand_index(result.vertices % 2, result.labels) == 1
    assert adjusted_rand_index(GROUP, HypergraphClustering().fit(dense).predict(dense)) == 1


def test_other_things_are_refused_with_the_call_that_converts_them():
    frame = pd.DataFrame({"c": GROUP})
    lazy = pytest.importorskip("dask.dataframe").from_pandas(frame, 2)
    for data, call in ((lazy, "hw.shard"), (pl.LazyFrame(frame), "collect"), (frame.c, "to_frame")):
        with pytest.raises(hw.InputError, match=call):
            hw.cluster(data)


@pytest.mark.parametrize(
    "data",
    [hw.Hypergraph.from_edges([[0], [1], [2]]), pd.DataFrame({"c": list("abc")}), np.ones((9, 2))],
)
def test_nothing_to_learn_from_is_refused(data):
    for verb in (hw.cluster, hw.embed, lambda data: hw.label(data, {0: "a"})):
        with pytest.raises(hw.InputError, match="nothing to learn from"):
            verb(data)


def test_new_rows_that_are_unlike_the_old_are_warned_of():
    table = pd.DataFrame(VECTORS, columns=list("abcdef"))
    fitted = HypergraphClustering(2).fit(table)
    with pytest.warns(UserWarning, match="column 'a'.*unit"):
        fitted.predict(table.assign(a=table.a * 1000))
    with pytest.warns(UserWarning, match="column 'b', 0% of the new rows have a value"):
        fitted.predict(table.assign(b=np.nan))
