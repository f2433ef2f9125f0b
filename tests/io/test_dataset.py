import pytest
from samples import PETS, put, run

import hyperweft as hw
from hyperweft.io.dataset import Dataset
from hyperweft.io.options import ReadOptions


def load(folder, labels, edges="0,1\n1,3\n", name="e.txt", role="known", **options):
    data = Dataset.load(put(folder, name, edges), {role: put(folder, "l.txt", labels)}, **options)
    return dict(zip(data.hypergraph.vertices.tolist(), data.labels[role], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "0,cat\n3,dog\n",
        "vertex,label\n3,dog\n1,\n0,cat\n",
        "Our labels\n\nNode;Class\n0 ; cat\n3 ; dog\n",
        "0 cat\n1\n3 dog",
        "vertex,label,guess,cluster\n0,cat,x,1\n1,,x,1\n3,dog,x,1\n",
        "0,cat\n0,CAT\n0,cat\n3,dog\n",
    ],
)
def test_vertex_label_lines(tmp_path, text):
    assert load(tmp_path, text) == {0: "cat", 1: None, 3: "dog"}


def test_one_label_a_line_declares_vertices(tmp_path):
    expected = {0: "a", 1: None, 2: "b", 3: "b", 4: None}
    assert load(tmp_path, "a\n\nb\nb\n\n") == load(tmp_path, "label\na\n\nb\nb\n\n") == expected
    assert list(load(tmp_path, "a\nb\nc\nd\n\n\n")) == [0, 1, 2, 3]
    assert load(tmp_path, "a\nb\n\n\n") == {0: "a", 1: "b", 2: None, 3: None}


def test_a_base_is_never_guessed(tmp_path):
    for labels in ("a\nb\nc\n", "a\nb\nc\n\n"):
        with pytest.raises(hw.FormatError, match="--base 1"):
            load(tmp_path, labels, "1,2\n2,3\n")
    expected = {1: "a", 2: "b", 3: "c"}
    assert load(tmp_path, "a\nb\nc\n", "1,2\n", base=1) == expected
    assert load(tmp_path, "a\nb\nc\n", "1 3\n1 2\n", "h.hgr") == expected


def test_lines_follow_ids_and_never_the_order_of_hif(tmp_path):
    hif = '{"nodes": [{"node": %s}, {"node": %s}], "incidences": []}'
    assert load(tmp_path, "a\nb\n", hif % (1, 0), "h.json") == {1: "b", 0: "a"}
    with pytest.raises(hw.FormatError, match="give it ids"):
        load(tmp_path, "a\nb\n", hif % ('"y"', '"x"'), "h.json")


def test_only_the_truth_may_name_other_vertices(tmp_path):
    assert load(tmp_path, "0,a\n9,b\n", role="truth") == {0: "a", 1: None, 3: None}
    with pytest.raises(hw.FormatError, match=r"l\.txt: the data has no vertex 9"):
        load(tmp_path, "0,a\n9,b\n")
    with pytest.raises(hw.FormatError, match="vertex 0 has two different labels"):
        load(tmp_path, "0,a\n0,b\n")


def test_features_declare_vertices_before_any_are_cut(tmp_path):
    path, labels = put(tmp_path, "e.txt", "2,4\n"), {"known": put(tmp_path, "l.csv", "1,a\n4,b\n")}
    data = Dataset.load(path, labels, ReadOptions(largest_component=True), n_vertices=5, base=1)
    assert (data.kept.tolist(), len(data.whole.vertices), data.labels["known"].tolist()) == (
        [1, 3],
        5,
        [None, "b"],
    )


def test_rows_that_are_cut_leave_the_table_too(tmp_path):
    path = put(tmp_path, "t.csv", "a,b,t\nz,z,1\nx,y,2\nx,w,3\n")
    data = Dataset.load(path, {"truth": "t"}, ReadOptions(largest_component=True))
    assert data.table.columns["t"].to_pylist() == data.labels["truth"].tolist() == ["2", "3"]
    assert {edge.column for edge in data.hypergraph.edges} == {"a", "b"}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "parquet"])
@pytest.mark.parametrize("id", [None, "name"])
def test_our_own_results_read_back_as_the_same_labels(tmp_path, suffix, id):
    text = PETS.replace("dog", "=1+1").replace("cat", "'@SUM(A1)").replace("kind", "label")
    path, out = put(tmp_path, "t.csv", text), tmp_path / f"out.{suffix}"
    naming = ["--id", id] if id else ["--ignore", "name"]
    assert run("label", path, "--target", "label", *naming, "-o", out).exit_code == 0
    data = Dataset.load(path, {"known": out}, ReadOptions(id=id))
    assert data.labels["known"].tolist() == ["=1+1"] * 3 + ["@SUM(A1)"] * 3
