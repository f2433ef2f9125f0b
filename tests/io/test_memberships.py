import numpy as np
import pytest
from samples import members, put, run

import hyperweft as hw

ORDERS = """\
order;product;total;count;aisle
9;tea;2,5;1;a
9;Tea;2,5;2;
3;tea;4;1;a
3;tea;4;3;
;jam;;;b
"""


def read(folder, text=ORDERS, **options):
    return hw.read(put(folder, "t.csv", text), **{"vertex": "product", "edge": "Order"} | options)


def test_ids_are_not_folded_and_no_row_is_dropped(tmp_path):
    h = read(tmp_path)
    assert (h.vertices.tolist(), h.edges.tolist()) == (["Tea", "jam", "tea"], [9, 3])
    assert members(h) == [["Tea", "tea"], ["tea"]]
    assert "'total', 'count', 'aisle'" in " ".join(h.notes)


def test_weights_belong_to_edges_unless_they_differ_within_one(tmp_path):
    assert read(tmp_path, weight="total").weights.tolist() == [2.5, 4]
    assert read(tmp_path, weight="count").pin_attributes["weight"].tolist() == [2, 1, 4]


def test_a_vertex_and_an_edge_may_share_an_id(tmp_path):
    h = hw.read(put(tmp_path, "t.csv", "Vertex,Edge\n1,1\n2,1\n1,2\n"))
    assert (h.n_vertices, h.n_edges, members(h)) == (2, 2, [[1, 2], [1]])


def test_a_column_labels_the_vertices(tmp_path):
    path = put(tmp_path, "t.csv", ORDERS)
    options = "--vertex product --edge order --target aisle --method spread"
    result = run("label", path, *options.split())
    assert [row.split(",")[:2] for row in result.stdout.split()[1:]] == [
        ["Tea", "a"],
        ["jam", "b"],
        ["tea", "a"],
    ]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz", "mtx"])
def test_odd_weights_are_kept_but_the_verbs_refuse_them(tmp_path, suffix):
    weights = [-1, np.nan, np.inf, 1.234, 987]
    hw.write(hw.Hypergraph.from_edges([[0, 1]] * 5, weights), path := tmp_path / f"h.{suffix}")
    np.testing.assert_array_equal(hw.read(path).weights, weights)
    refusal = run("cluster", path, "-k", 2)
    assert (refusal.exit_code, "edge 0" in refusal.stderr, "--unweighted" in refusal.stderr) == (
        2,
        True,
        True,
    )
    assert run("cluster", path, "-k", 2, "--unweighted").exit_code == 0


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ORDERS, {"edge": None}, "both --vertex and --edge"),
        (ORDERS, {"edge": "product"}, "different columns"),
        (ORDERS, {"edge": "basket"}, "no column 'basket'"),
        (ORDERS, {"id": "count"}, "'id' cannot apply"),
        (ORDERS, {"weight": "aisle"}, "'a', not a number, in row 1"),
        ("order;product;w\n1;a;1,500\n", {"weight": "w"}, "decimal mark or thousands"),
    ],
)
def test_faults_are_named(tmp_path, text, options, message):
    with pytest.raises(hw.FormatError, match=message):
        read(tmp_path, text, **options)


def test_ids_that_differ_only_in_case_are_noted(tmp_path):
    assert "1 vertex id that only letter case tells from another" in "".join(read(tmp_path).notes)
    assert "case" not in "".join(read(tmp_path, ORDERS.replace("Tea", "Rum")).notes)
