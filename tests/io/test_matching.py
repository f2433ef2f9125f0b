"""Labels, truth and features land on the rows that were meant, or are refused."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import put, run

import hyperweft as hw
from hyperweft.estimators import HypergraphClassifier
from hyperweft.io.dataset import Dataset
from hyperweft.io.features import as_features, read_features

N = 120
RNG = np.random.default_rng(0)
KIND = pd.Series(RNG.choice(["cat", "dog"], N), name="kind")
TABLE = pd.DataFrame({name: KIND + RNG.choice(["1", "2"], N) for name in "abc"})
SHUFFLED = RNG.permutation(N)
EVERYWHERE = pytest.mark.parametrize(
    "where", [[], ["--memory-limit", "1GB"]], ids=["memory", "shards"]
)


def accuracy(result):
    assert result.exit_code == 0, result.stderr
    rows = pd.read_csv(io.StringIO(result.stdout))
    return (rows.label == rows.a.str[:3]).mean()


@EVERYWHERE
@pytest.mark.parametrize("spell", [int, float, "C{}".format])
def test_a_shared_column_joins_the_labels(tmp_path, where, spell):
    ids = pd.Series([spell(i + 1) for i in range(N)])
    TABLE.assign(id=ids).to_csv(table := tmp_path / "t.csv", index=False)
    given = ids.astype(int) if spell is float else ids
    pd.DataFrame({"ID": given, "kind": KIND})[:20].to_csv(known := tmp_path / "k.csv", index=False)
    assert accuracy(result := run("label", table, "--labels", known, *where)) == 1
    assert "by the column 'id'" in result.stderr


@pytest.mark.parametrize("header", ["", "id,label\n", "vertex,label\n"])
def test_numbers_that_could_be_ids_or_positions_are_refused(tmp_path, header):
    TABLE.assign(customer_no=range(1, N + 1)).to_csv(table := tmp_path / "t.csv", index=False)
    known = put(tmp_path, "k.csv", header + "".join(f"{i + 1},{KIND[i]}\n" for i in range(20)))
    refused = run("label", table, "--labels", known)
    assert (refused.exit_code, "--id customer_no" in refused.stderr) == (2, True)
    assert accuracy(run("label", table, "--labels", known, "--id", "customer_no")) == 1
    KIND[:20].to_csv(known, index_label="row")
    assert accuracy(run("label", table, "--labels", known)) == 1


def test_ids_that_only_one_column_has_need_no_header(tmp_path):
    TABLE.assign(code=[f"C{i}" for i in SHUFFLED]).to_csv(table := tmp_path / "t.csv", index=False)
    known = put(tmp_path, "k.csv", "".join(f"C{SHUFFLED[i]},{KIND[i]}\n" for i in range(9)))
    result = run("label", table, "--labels", known)
    assert (accuracy(result), "from 9 known" in result.stderr) == (1, True)


def test_a_truth_that_counts_from_one_is_not_taken_for_positions(tmp_path):
    TABLE.to_csv(table := tmp_path / "t.csv", index=False)
    KIND.set_axis(range(1, N + 1)).to_csv(truth := tmp_path / "k.csv", index_label="id")
    assert "no vertex 120" in run("cluster", table, "--truth", truth).stderr


@EVERYWHERE
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("order", [SHUFFLED, slice(None, None, -1)], ids=["shuffled", "reversed"])
def test_a_stored_index_names_the_rows(tmp_path, where, suffix, order):
    getattr(TABLE.iloc[order], f"to_{suffix}")(table := tmp_path / f"t.{suffix}")
    KIND[:20].to_csv(known := tmp_path / "k.csv")
    assert accuracy(run("label", table, "--labels", known, *where)) == 1
    h = hw.shard(table, memory_limit="1GB") if where else hw.read(table)
    assert h.vertices.tolist() == TABLE.index[order].tolist()
    assert {edge.column for edge in h.edges} == set("abc")


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(5, N + 5), pd.Index(SHUFFLED * 7), pd.Index([f"C{i}" for i in SHUFFLED])],
)
def test_a_named_index_is_neither_a_feature_nor_lost(tmp_path, index):
    TABLE.set_axis(index.rename("who")).to_parquet(table := tmp_path / "t.parquet")
    h = hw.read(table)
    assert (h.vertices.tolist(), len(h.table.columns)) == (index.tolist(), 3)
    assert pd.read_csv(io.StringIO(run("embed", table).stdout)).who.tolist() == index.tolist()


def test_an_index_with_repeats_is_no_feature(tmp_path):
    pd.concat([TABLE, TABLE]).to_csv(table := tmp_path / "t.csv")
    assert len(hw.read(table).table.columns) == 3
    assert hw.Hypergraph.from_table(pd.read_csv(table)).table.columns[0].kind == "id"


def test_a_sorted_table_of_results_is_joined_or_refused(tmp_path):
    table = TABLE.assign(code=[f"C{i}" for i in range(N)])
    table.to_csv(path := tmp_path / "t.csv", index=False)
    table.assign(label=KIND).iloc[SHUFFLED].to_csv(known := tmp_path / "k.csv", index=False)
    assert Dataset.load(path, {"known": known}).labels["known"].tolist() == KIND.tolist()
    TABLE.assign(label=KIND).iloc[SHUFFLED].to_csv(known, index=False)
    with pytest.raises(hw.FormatError, match="its rows are not those"):
        Dataset.load(path, {"known": known})


def test_suggestions_that_count_the_rows_still_fit_a_table_with_an_index(tmp_path):
    table = TABLE.iloc[SHUFFLED]
    table.to_csv(path := tmp_path / "t.csv")
    kinds = KIND.to_numpy()[SHUFFLED]
    answers = pd.DataFrame({"vertex": range(N), "label": kinds, **table.reset_index(drop=True)})
    answers.assign(guess="cat", confidence=0.5)[:15].to_csv(
        known := tmp_path / "k.csv", index=False
    )
    assert Dataset.load(path, {"known": known}).labels["known"][:15].tolist() == list(kinds[:15])


def test_features_are_joined_in_the_same_way(tmp_path):
    TABLE.assign(id=range(1, N + 1)).to_csv(table := tmp_path / "t.csv", index=False)
    pd.DataFrame({"id": SHUFFLED + 1, "x": SHUFFLED / 2}).to_csv(
        path := tmp_path / "f.csv", index=False
    )
    found = read_features(path).rows_for(Dataset.load(table, {}))
    assert found.ravel().tolist() == (np.arange(N) / 2).tolist()
    with pytest.raises(hw.FormatError, match="no rows under the header"):
        read_features(put(tmp_path, "f.csv", "vertex,x\n"))


@pytest.mark.parametrize("index", [SHUFFLED + 1000, pd.date_range("2020", periods=N)[SHUFFLED]])
def test_a_series_is_matched_by_its_index(index):
    table, kind = TABLE.set_axis(index), KIND.set_axis(index)
    for known in (kind[:20].sort_index(), kind.where(np.arange(N) < 20).sort_index()):
        assert table.join(hw.label(table, known).to_frame()).label.tolist() == KIND.tolist()


def test_an_index_that_may_only_count_the_rows_is_refused_where_it_matters():
    table, known = TABLE.iloc[SHUFFLED], KIND.where(np.arange(N) < 20)
    for data, labels in ((table, known), (table.to_numpy(), known.iloc[SHUFFLED])):
        with pytest.raises(hw.InputError, match="by position or by their index"):
            hw.label(data, labels)
    with pytest.raises(hw.InputError, match="by position or by their index"):
        as_features(pd.DataFrame({"x": range(N)}), SHUFFLED)
    assert hw.label(table, known.iloc[SHUFFLED]).labels.tolist() == KIND[SHUFFLED].tolist()


def test_a_column_of_the_tables_keys_beats_an_index_that_only_counts(tmp_path):
    TABLE.assign(sku=[f"S{i}" for i in range(N)]).to_csv(table := tmp_path / "t.csv")
    chosen = pd.DataFrame(
        {"product": [f"S{i}" for i in SHUFFLED], "label": KIND[SHUFFLED].tolist()}
    )
    chosen[:20].to_csv(known := tmp_path / "k.csv")
    assert accuracy(run("label", table, "--labels", known)) == 1


def test_ids_that_lost_their_zeros_still_match_and_strange_ones_are_named(tmp_path):
    TABLE.assign(customer_id=[f"{i:04}" for i in SHUFFLED]).to_csv(
        table := tmp_path / "t.csv", index=False
    )
    pairs = "".join(f"{SHUFFLED[i]},{KIND[i]}\n" for i in range(20))
    assert (
        accuracy(run("label", table, "--labels", put(tmp_path, "k.csv", f"CustomerID,y\n{pairs}")))
        == 1
    )
    assert (
        "--id customer_id" in run("label", table, "--labels", put(tmp_path, "k.csv", pairs)).stderr
    )
    strange = put(tmp_path, "k.csv", "customer_id,y\nC9,cat\n")
    assert "no row whose 'customer_id' is 'C9'" in run("label", table, "--labels", strange).stderr


def test_row_numbers_are_said_to_count_from_zero_or_from_the_base(tmp_path):
    TABLE.to_csv(table := tmp_path / "t.csv", index=False)
    KIND[:20].set_axis(range(1, 21)).to_csv(known := tmp_path / "k.csv")
    assert "counted from 0; --base 1" in run("label", table, "--labels", known).stderr
    assert accuracy(run("label", table, "--labels", known, "--base", 1)) == 1


def test_features_under_any_title_are_known_by_their_ids(tmp_path):
    edges = put(tmp_path, "e.txt", "".join(f"{i} {i + 1}\n" for i in range(N - 1)))
    pd.DataFrame({"name": SHUFFLED, "x": SHUFFLED / 2}).to_csv(
        path := tmp_path / "f.csv", index=False
    )
    assert read_features(path).rows_for(Dataset.load(edges, {})).ravel().tolist() == [
        i / 2 for i in range(N)
    ]


def test_in_python_a_shared_column_joins_the_labels_too(tmp_path):
    table, known = (
        TABLE.assign(id=range(1, N + 1)),
        pd.DataFrame({"id": range(1, N + 1), "y": KIND}),
    )
    table.to_csv(path := tmp_path / "t.csv", index=False)
    few = known[:20]
    for data in (table, hw.read(path)):
        for labels in (
            few,
            few.set_index("id"),
            few.set_index("id").y,
            known.set_index("id").y[-20:].to_dict(),
        ):
            assert hw.label(data, labels).labels.tolist() == KIND.tolist()
    with pytest.raises(hw.InputError, match="a frame of 'id', 'y'"):
        hw.label(TABLE, known)


def test_an_estimator_warns_of_an_index_in_another_order():
    with pytest.warns(UserWarning, match="by position"):
        HypergraphClassifier().fit(TABLE.iloc[SHUFFLED], KIND)
