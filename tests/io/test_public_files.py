"""What released versions wrote, and files as analysts meet them, are read with no option."""

import csv
import gzip
import io
from collections import Counter

import pytest
from samples import members, run

import hyperweft as hw
from hyperweft.io.dataset import Dataset


@pytest.fixture
def released(shared):
    return shared / "released/868d62c"


@pytest.mark.parametrize("suffix", ["npz", "json", "csv", "parquet"])
def test_released_files_with_ids_and_weights(released, suffix):
    h = hw.read(released / f"full.{suffix}")
    assert h.vertices.tolist() == ["007", "=a", "Köln", "7", "alone"]
    assert (h.edges.tolist(), h.weights.tolist()) == (["e1", "e2"], [2.5, 4])
    assert members(h) == [["007", "=a", "Köln"], ["Köln", "7"]]
    assert h.pin_attributes["weight"].tolist() == [3, 1, 2, 1, 1]


@pytest.mark.parametrize(("suffix", "weights"), [("hgr", [3, 5]), ("mtx", [3, 5]), ("txt", [1, 1])])
def test_released_plain_files(released, suffix, weights):
    h = hw.read(released / f"plain.{suffix}")
    assert h.incidence.T.toarray().tolist() == [[1, 1, 1, 0, 0], [0, 0, 1, 1, 0]]
    assert h.weights.tolist() == weights


def test_released_suggestions(released):
    data = Dataset.load(released / "shop.csv", {"old": "segment", "new": released / "answers.csv"})
    answers = {row: each for row, each in enumerate(data.labels["new"]) if each}
    assert answers == dict.fromkeys([14, 24, 42, 46], "business")
    assert sum(map(bool, data.labels["old"])) == 12


@pytest.mark.parametrize(
    ("name", "rows", "kinds"),
    [
        ("telco", 7043, {"id": 1, "number": 3, "category": 17}),
        ("bfi", 2800, {"number": 27, "category": 1}),
        ("diamonds", 53940, {"number": 7, "category": 3}),
        ("caravan", 5822, {"number": 80, "category": 6}),
        ("insurance", 1338, {"number": 4, "category": 3}),
        ("banking77", 10003, {"words": 1, "category": 1}),
        ("intents-banking", 1983, {"words": 1, "tags": 1}),
        ("star-wars", 1186, {"id": 1, "number": 6, "category": 31}),
    ],
)
def test_tables_from_work(shared, name, rows, kinds):
    h = hw.read(shared / f"data/work/{name}.csv.gz")
    found = Counter(each.kind for each in h.table.columns if each.kind != "neighbours")
    assert (h.n_vertices, found) == (rows, kinds)
    assert "no answer" not in " ".join(h.notes)


def test_groceries_are_baskets(shared):
    h = hw.read(shared / "data/work/groceries.csv.gz")
    assert (h.n_vertices, h.n_edges, h.n_pins) == (169, 9835, 43367)


def test_a_survey_keeps_its_questions_and_comes_back_whole(shared):
    path = shared / "data/work/star-wars.csv.gz"
    columns = hw.read(path).table.columns
    assert columns[4].name.startswith("Which of the following Star Wars films have you seen?")
    assert columns[4].name.endswith("Attack of the Clones")
    assert all(each.values[1] == "no" for each in columns[3:9])
    given = csv.reader(io.StringIO(gzip.decompress(path.read_bytes()).decode("cp1252"), None))
    back = csv.reader(io.StringIO(run("embed", path, "-d", 1).stdout))
    assert [row[:-1] for row in back] == [[cell.strip() for cell in row] for row in given]
