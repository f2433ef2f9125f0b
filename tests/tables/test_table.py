import numpy as np
from numpy.testing import assert_array_equal

from hyperweft import Hypergraph
from hyperweft.tables.table import EncodedTable

FRAME = {
    "size": np.array([1.5, np.nan, 7.0, 3.25]),
    "colour": ["red", "red", None, "blue"],
    "flag": [0, 1, 1, 0],
    "likes": [["a", "b"], [], ["b"], ["c"]],
    "nothing": [None] * 4,
}


def test_each_view_shows_the_cells():
    h = Hypergraph.from_table(FRAME)
    table, encoder = h.table, h.table.encoder
    assert_array_equal(table.numbers[:, 0], FRAME["size"])
    assert table.missing[:, 0].tolist() == [False, True, False, False]
    assert table.scores[1, 0] == 0 and table.scores[0, 0] < table.scores[3, 0] < table.scores[2, 0]
    for position, codes in zip(encoder.category_columns, table.codes.T, strict=True):
        column = table.columns[position]
        assert [[*column.values, None][code] for code in codes] == FRAME[column.name]
    tags = np.array(table.columns[encoder.token_columns[0]].values)
    assert [sorted(tags[row]) for row in table.tokens[0].toarray()] == FRAME["likes"]
    assert_array_equal(table.incidence().toarray(), h.incidence.toarray())
    chosen = encoder.edges_of_kind("category", "tags")
    assert_array_equal(
        table.incidence("category", "tags").toarray(), h.incidence.toarray()[:, chosen]
    )


def test_selected_rows_are_those_rows_encoded_alone():
    table, rows = Hypergraph.from_table(FRAME).table, np.array([3, 0])
    alone = EncodedTable.of({n: [c[i] for i in rows] for n, c in FRAME.items()}, table.encoder)
    assert len(table[rows]) == len(alone) == 2
    assert_array_equal(table[rows].scores, alone.scores)
    assert_array_equal(table[rows].codes, alone.codes)
    assert_array_equal(table[rows].incidence().toarray(), alone.incidence().toarray())


def test_a_later_change_to_the_frame_does_not_reach_the_table():
    values = np.array([1.5, 2.5, 7.0])
    table = Hypergraph.from_table({"x": values}).table
    values[0] = 0
    assert table.numbers[0, 0] == 1.5
