import pytest
from samples import members, put, structure

import hyperweft as hw
from hyperweft.io import lines


@pytest.fixture(params=["plain", "compiled"])
def read(request, tmp_path, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(lines, "SCANNED_BYTES", 0)
    return lambda text: hw.read(put(tmp_path, "h.hgr", text))


@pytest.mark.parametrize(
    ("text", "of_edges", "of_vertices"),
    [
        ("2 3\n1 2\n2\n", [1, 1], None),
        ("2 3 1\n7 1 2\n8 2\n", [7, 8], None),
        ("2 3 10\n1 2\n2\n4\n5\n6\n", [1, 1], [4, 5, 6]),
        ("2 3 11\n7 1 2\n8 2\n4\n5\n6\n", [7, 8], [4, 5, 6]),
    ],
)
def test_weight_formats_with_a_lone_member_and_a_last_comment(
    read, tmp_path, text, of_edges, of_vertices
):
    h = read(f"% first\n{text}% last")
    assert (h.vertices.tolist(), members(h), h.weights.tolist()) == (
        [1, 2, 3],
        [[1, 2], [2]],
        of_edges,
    )
    assert [each.tolist() for each in h.vertex_attributes.values()] == [of_vertices] * bool(
        of_vertices
    )
    hw.write(h, tmp_path / "back.hgr")
    assert (tmp_path / "back.hgr").read_text() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("% c\n2 3\n1 2\n\n3 4\n", "line 5: .* vertices 1 to 3, not 4"),
        ("1 3\n0 1\n", "line 2: .* not 0"),
        ("1 3\n1.5 1\n", "line 2: .* not 1.5"),
        ("1 3\n1 x\n", "line 2: 'x' is not a number"),
        ("3 3\n1 2\n", "declares 3 edges, but 1 line"),
        ("1 3\n1 2\n2 3\n", "line 3: the header declares 1 edge"),
        ("1 2 10\n1 2\n3\n4 5\n", "line 4: a vertex weight"),
        ("1 3 2\n1 2\n", "0, 1, 10 or 11"),
        ("3\n", "line 1: the header"),
        ("0 1e12", "1,000,000,000,000 vertices, over the limit"),
        ("1000000000000 1", "declares 1,000,000,000,000 edges"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(hw.FormatError, match=message):
        read(text)


def test_fractions_are_not_rounded(tmp_path):
    with pytest.raises(hw.FormatError, match=r"whole numbers, unlike 0\.5"):
        hw.write(hw.Hypergraph.from_edges([[1, 2]], [0.5]), tmp_path / "h.hgr")


def test_public_files(shared, tmp_path):
    paths = sorted((shared / "data/formats/hmetis").rglob("*.hgr"))
    assert len(paths) == 13
    for path in paths:
        header, *rows = (
            x.split() for x in path.read_text().splitlines() if x.strip() and x[0] != "%"
        )
        m, n, code = map(int, [*header, 0][:3])
        h = hw.read(path)
        assert h.n_vertices == n
        assert members(h) == [sorted(set(map(int, row[code % 2 :]))) for row in rows[:m]]
        if n < 100:
            hw.write(h, tmp_path / "h.hgr")
            assert structure(hw.read(tmp_path / "h.hgr")) == structure(h)
