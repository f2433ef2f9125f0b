import io

import numpy as np
import pytest

from hyperweft import FormatError
from hyperweft.core.observations import Observations
from hyperweft.io.observations import read_observations, write_observations

CLEAN = "+1 0 1 2\n-0.5 1 3\n1 3\n-2e0 0\n"


@pytest.fixture
def read(tmp_path):
    def read(text, hints=None):
        (path := tmp_path / "seen.txt").write_text(text, encoding="utf-8", newline="")
        (hint_path := tmp_path / "hints.csv").write_text(hints or "")
        return read_observations(path, hints and hint_path)

    return read


def contents(found):
    parts = found.vertices, found.sizes, found.members, found.signs, found.hints
    return [part.tolist() for part in parts]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", ", ").replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", ";").replace(".", ","),
        CLEAN.replace(".", ",").replace("-", "−"),
        "+\t0 1 2\n-.5\t1  3\n+ 3\n-1 0\n-1 0",
        "1 0,1,2\n-0.5 1,3\n1 3\n-2 0\n",
        'sign,a,b,c\n"1","0","1","2"\n-0.5,1,3,\n,,,\n1,3,,\n-2,0,,\n',
        f"Parity checks\n\n#from the lab\n{CLEAN}\n% end",
    ],
)
def test_every_spelling_reads_the_same(read, text):
    assert contents(read(text)) == [[0, 1, 2, 3], [3, 2], [0, 1, 2, 1, 3], [1, -0.5], [-2, 0, 0, 1]]


def test_ids_are_text_unless_all_are_plain_decimals(read):
    assert read("1 007 7").vertices.tolist() == ["007", "7"]
    assert read("1,New York,NA").vertices.tolist() == ["NA", "New York"]
    assert read("0,5 a b").signs.tolist() == [0.5]


@pytest.mark.parametrize(
    ("hints", "wanted"),
    [
        ("vertex,hint\n1,-1\n4,0.5\n0,+1\n", [-1, -1, 0, 1, 0.5]),
        ("1 -1\n0 1\n", [-1, -1, 0, 1]),
        ("1\n-1\n\n0\n0.5\n", [-1, -1, 0, 1, 0.5]),
        ("1\n-1\n\n\n \n\n", [-1, -1, 0, 1]),
    ],
)
def test_a_file_of_hints_adds_to_those_among_the_observations(read, hints, wanted):
    assert read(CLEAN, hints).hints.tolist() == wanted


@pytest.mark.parametrize(
    ("text", "hints", "message"),
    [
        ("1 0 1\n\nyes 1 2\n", None, "seen.txt, line 3: a line must start with a signed number"),
        ("l 0 1\n1 1 2\n", None, "line 1: a line must start"),
        ("a b c\nb c d\n", None, "line 1: a line must start"),
        ("1 0 1\nnan 1 2\n", None, "line 2: .* not 'nan'"),
        ("1,0,1\n#DIV/0!,1,2\n", None, "line 2: .* not '#DIV/0!'"),
        (CLEAN, "hint,vertex\n1,0\n-0.5,1\n2,3\n", "'-0.5' is not a whole number"),
        ("1 0 1\n1e999 1 2\n", None, "line 2: .* not '1e999'"),
        ("1 0 1\n-1\n", None, "line 2: the signed number has no members"),
        ('1 0 1\n-1 "a b\n', None, "line 2: the quotation marks"),
        (f"2024 results\n{CLEAN}", None, "line 1: .* looks like a title"),
        ("# nothing\n", None, "no observations"),
        ("0 1 2\n1 2 3\n" * 20, None, "look like bits"),
        (CLEAN, "0,1\n1,up\n", "hints.csv, line 2: 'up' is not a signed number"),
        (CLEAN, "1,0\n-1,2\n1,3\n", "vertex 1 is named twice"),
        (CLEAN, "1\n0\n0\n1\n", "hints.csv: these look like bits"),
        (CLEAN, "1\n-1\n", "vertex 2 is observed"),
        (CLEAN, "8,1\n9,1\n", "none of the observed vertices"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(read, text, hints, message):
    with pytest.raises(FormatError, match=message):
        read(text, hints)


@pytest.mark.parametrize("ids", [[5, 7, 10**15], ["a, b", 'say "c"', "d"]])
def test_what_is_written_reads_back(read, ids):
    observations = Observations.of([ids, ids[1:]], [1, -1 / 3], {ids[2]: 1e-7})
    write_observations(observations, stream := io.BytesIO())
    assert contents(read(stream.getvalue().decode())) == contents(observations)
    assert np.count_nonzero(observations.hints) == 1


@pytest.mark.parametrize("signs", [("1", "-1"), ("+", "-"), ("0.7", "-2.5"), ("0", "1")])
def test_signs_in_the_last_column_are_refused(read, signs):
    with pytest.raises(FormatError, match="signs seem to be in the last column"):
        read("".join(f"{i},{i + 1},{i + 5},{signs[i % 2]}\n" for i in range(30)))


def test_positive_whole_weights_are_signs(read):
    assert read("3 0 1\n5 1 2\n7 2 0\n").signs.tolist() == [3, 5, 7]
    assert read("3 -1 -2\n5 -2 4\n7 4 -1\n").vertices.tolist() == [-2, -1, 4]
