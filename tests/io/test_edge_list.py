import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import members, put

import hyperweft as hw
from hyperweft.io import lines, scan


@pytest.fixture(params=["plain", "compiled"])
def read(request, tmp_path, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(lines, "SCANNED_BYTES", 0)
        monkeypatch.setattr(scan, "PIECE_BYTES", 3)
    return lambda text: hw.read(put(tmp_path, "e.txt", text))


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n3,4\n",
        "1 2 3\r\n3  4",
        "\ufeff1;2;3;\n3;4;;\n;;;\n",
        "#From to\n\n1\t2\t3\n% é\n 3 , 4 ",
        '"1","2","3"\n"3","4"\n',
        "3,1,2,3\n4,3\n",
        "1,2,3\n3,4\n".encode("utf-16"),
    ],
)
def test_spellings_of_one_list(read, text):
    h = read(text)
    assert (members(h), h.vertices.dtype) == ([[1, 2, 3], [3, 4]], np.int64)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("007,7\n", [["007", "7"]]),
        ("+1,1\n0x1,-0\n", [["+1", "1"], ["-0", "0x1"]]),
        ("-1,0\n", [[-1, 0]]),
        ("0,1000000000000000\n", [[0, 10**15]]),
        ("1,99999999999999999999\n", [["1", "99999999999999999999"]]),
        ("whole milk, eggs\nsour cream\n", [["eggs", "whole milk"], ["sour cream"]]),
        ('#a b\n# note\n"c d" A a\n', [["#a", "b"], ["A", "a", "c d"]]),
    ],
)
def test_ids_are_integers_only_if_all_are_plain_decimals(read, text, expected):
    assert members(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("# only this\n,,\n", "no edges"),
        ("My links\n1,2\n2,3\n3,4\n", "line 1: .* title or a header"),
        ("\n1 2 3 0.5\n2 3 1\n", "line 2: .* a weight"),
        ('a,b\n"c,d\n', "line 2: the quotation marks"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(hw.FormatError, match=message):
        read(text)


@given(st.lists(st.sampled_from([*"0129,; \t\r\n\n#%x-", "123456789"]), max_size=30).map("".join))
def test_the_scanner_agrees_with_splitting(text):
    if (scanned := scan.scan_integers(text.encode())) is not None:
        starts, numbers, _ = scanned
        kept = [line for line in text.splitlines() if not line.startswith(("#", "%"))]
        rows = [line.replace(",", " ").replace(";", " ").split() for line in kept]
        assert [word for row in rows for word in row] == list(map(str, numbers))
        assert np.diff(starts).tolist() == [len(row) for row in rows if row]


def test_a_usual_list_is_written_plainly(tmp_path):
    hw.write(hw.Hypergraph.from_edges([["eggs", "whole milk"], ["eggs"]]), tmp_path / "e.txt")
    assert (tmp_path / "e.txt").read_text() == "eggs,whole milk\neggs\n"


@pytest.mark.parametrize("odd", ["R&D;", "x\ty"])
def test_a_mark_in_one_name_is_no_separator(tmp_path, odd):
    h = hw.read(put(tmp_path, "e.txt", "ann,bob\n" * 5 + f"{odd},ann\n"))
    assert set(h.vertices) == {"ann", "bob", odd}


def test_an_edge_above_a_blank_line_is_no_title(tmp_path):
    assert hw.read(put(tmp_path, "e.txt", "ann,bob\n\n" + "bob,ann,cy\n" * 9)).n_edges == 10


def test_a_word_among_numbers_is_reported(tmp_path):
    h = hw.read(put(tmp_path, "e.txt", "1,2,3\n3,4,5\nEnd\n"))
    assert h.notes == ("Read all ids as text, since these are no numbers: 'End'.",)
