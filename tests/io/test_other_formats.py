import gzip
import json
import zipfile

import pytest
from samples import PETS, members, put, structure

import hyperweft as hw
from hyperweft.io.formats import read_table

HEADER, *ROWS = (line.split(",") for line in PETS.split())
RECORDS = [{k: v for k, v in zip(HEADER, row, strict=True) if v} for row in ROWS]


def cells(path):
    return {name: each.to_pylist() for name, each in read_table(path).columns.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("t.json", "\n".join(map(json.dumps, RECORDS))),
        ("t.json", json.dumps(RECORDS, indent=1)),
    ],
)
def test_json_rows(tmp_path, name, text):
    expected = structure(hw.read(put(tmp_path, "t.csv", PETS)))
    assert structure(hw.read(put(tmp_path, name, text))) == expected


def test_json_lines_that_nest_or_list(tmp_path):
    text = '{"a": {"b": 1}, "c": ["x"], "d": 1}\n\n{"a": {"b": 2.5}, "c": [], "d": "y"}\n'
    expected = {"a.b": [1, 2.5], "c": [["x"], []], "d": ["1", "y"]}
    assert cells(put(tmp_path, "t.jsonl", text)) == expected
    assert members(hw.read(put(tmp_path, "e.ndjson", "[1, 2]\n[2, 3]"))) == [[1, 2], [2, 3]]
    with pytest.raises(hw.FormatError, match="line 2: this is not valid JSON"):
        hw.read(put(tmp_path, "t.jsonl", '{"a": 1}\n{"a": \n'))


def test_gene_sets(tmp_path):
    h = hw.read(put(tmp_path, "s.gmt", "CYCLE\tna\tTP53\tCDK2\t\nDEATH\t\tBAX\tTP53\n"))
    assert (h.edges.tolist(), members(h)) == (
        ["CYCLE", "DEATH"],
        [["CDK2", "TP53"], ["BAX", "TP53"]],
    )


ARFF = """% A comment
@RELATION pets
@ATTRIBUTE 'coat colour' {'dark, plain', spotted}
@attribute legs {0,2,4}
@attribute age NUMERIC
@DATA
"""


@pytest.mark.parametrize(
    "rows", ["'dark, plain', 4, 0\n%\nspotted,?,2.5\n", "{1 4}\n{0 spotted, 1 ?, 2 2.5}\n"]
)
def test_arff(tmp_path, rows):
    path = put(tmp_path, "t.arff", ARFF + rows)
    expected = {"coat colour": ["dark, plain", "spotted"], "legs": ["4", None], "age": ["0", "2.5"]}
    assert cells(path) == expected
    with pytest.raises(hw.FormatError, match="line 8: this row has 2 cells"):
        hw.read(put(tmp_path, "t.arff", ARFF + "spotted,2,1\nspotted,2\n"))


def test_a_zip_of_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("data/pets.csv", PETS)
        archive.writestr("__MACOSX/._pets.csv", "\0")
    assert cells(path) == cells(put(tmp_path, "t.csv.gz", gzip.compress(PETS.encode())))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", PETS)
    with pytest.raises(hw.FormatError, match=r"'more\.csv'; unpack it"):
        hw.read(path)
