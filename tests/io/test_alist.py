import pytest

from hyperweft import FormatError
from hyperweft.io.alist import read_alist

CODE = "# two checks\n3 2\n2 2\n1 2 1\n2 2\n1 0\n1 2\n2 0\n1 2\n2 3\n"


def test_checks_become_edges(tmp_path):
    (path := tmp_path / "code.alist").write_text(CODE)
    assert read_alist(path).incidence.toarray().tolist() == [[1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 2\n", "3\n", "line 2: expected the numbers"),
        ("3 2\n", "3000000000000 2\n", "line 2: .* but there are 9"),
        ("1 2 1\n", "1 2\n", "line 4: expected 3 sizes"),
        ("2 3\n", "2 4\n", "line 10: expected 2 different indices from 1 to 3"),
        ("2 3\n", "2 x\n", "line 10: 'x' is not"),
        ("2 3\n", "1 3\n", "line 6: the lists of bit 1 and check 2 disagree"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, old, new, message):
    (path := tmp_path / "code.alist").write_text(CODE.replace(old, new))
    with pytest.raises(FormatError, match=message):
        read_alist(path)


@pytest.mark.parametrize(
    "name", ["CCSDS_64_128", "WIMAX_288_576", "MACKAY_504_1008", "10GBPS-ETHERNET_1723_2048"]
)
def test_published_codes(shared, name):
    code = read_alist(shared / "data/formats/alist" / f"{name}.alist")
    assert code.n_vertices == int(name.split("_")[-1])
    assert code.n_edges == (384 if code.n_vertices == 2048 else code.n_vertices // 2)
