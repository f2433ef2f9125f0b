import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from hyperweft.cli import main

ROWS = [
    f'{"small" if i < 20 else "large"},"{i + 100 * (i >= 20)},5 €",{i % 28 + 1}.03.2024,'
    + {0: "cheap", 1: "cheap", 38: "dear", 39: "dear"}.get(i, "")
    for i in range(40)
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("\n".join(["size,price,day,kind", *ROWS]), "utf-8")
    (tmp_path / "new.csv").write_text("Price;size;day\n3,5;small;\n130;huge;2024-03-04\n;odd;\n")
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def column(result, name):
    assert result.exit_code == 0, result.stderr
    return [row[name] for row in csv.DictReader(result.stdout.splitlines())]


def test_label(run):
    result = run("label old.csv --target kind --apply new.csv")
    assert column(result, "label") == ["cheap", "dear", ""]
    assert column(result, "size") == ["small", "huge", "odd"]
    assert column(result, "confidence")[2] == ""
    assert "'huge', 'odd': not seen before" in result.stderr
    assert "No evidence reaches 1 new row" in result.stderr


def test_cluster(run):
    old = column(run("cluster old.csv -k 2 --ignore kind"), "cluster")
    new = column(run("cluster old.csv -k 2 --ignore kind --apply new.csv"), "cluster")
    assert new == [old[0], old[-1], "-1"]


def test_embed(run):
    old, new = (column(run(f"embed old.csv {more}"), "x1") for more in ("", "--apply old.csv"))
    assert list(map(float, new)) == pytest.approx(list(map(float, old)), abs=1e-6)


def test_mistakes(run):
    for line, message in {
        "embed old.csv --apply new.csv": "new.csv: the new rows have no column 'kind'",
        "embed old.csv --apply gone.csv": "does not exist",
        "embed old.csv --apply new.csv -o new.csv": "already uses that file",
        "embed old.csv --dual --apply new.csv": "a table that has --dual",
        "embed old.csv --save-model old.csv": "already uses that file",
        "apply old.csv new.csv": "old.csv: this is not a model",
    }.items():
        result = run(line)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


def test_the_summary_names_ranges_and_readings(run, tmp_path):
    result = run("cluster old.csv -k 2 --ignore kind --summary s.json")
    assert "price from 0.5 to 19.5 (100%, 0%)" in result.stderr
    assert "Read as dates: 'day'." in result.stderr
    assert "near" not in result.stderr
    run("embed old.csv --summary s.json")
    reading = {"name": "price", "kind": "number", "reading": "numbers, 0.5 to 139.5, in 9 ranges"}
    assert json.loads((tmp_path / "s.json").read_text())["columns"][1] == reading | {"edges": 9}


def test_a_small_table_imports_nothing_heavy(run):
    line = "embed old.csv --column kind=tags --column size=words --apply old.csv -q"
    command = [sys.executable, "-X", "importtime", "-m", "hyperweft", *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "pyarrow" in imports
    assert not {"numba", "pandas", "sklearn"} & set(imports)


def test_the_summary_tells_the_new_rows_from_the_old(run):
    lines = run("label old.csv --target kind --apply new.csv").stderr.splitlines()
    assert lines[0] == "Learned from the old rows:"
    assert "Applied to 3 new rows: 1 labelled cheap, 1 labelled dear." in lines


@pytest.mark.parametrize("factor", [1, 100, 0.001])
def test_a_change_of_unit_is_noted(run, tmp_path, factor):
    rows = [f"small,{factor * price},2031-01-01" for price in (2, 9, 15, 125, 139)]
    (tmp_path / "new.csv").write_text("\n".join(["size,price,day", *rows]))
    summary = run("label old.csv --target kind --apply new.csv").stderr
    assert summary.count("the old range") == summary.count("range, 0.5 to 139.5") == (factor != 1)


@pytest.mark.parametrize("verb", ["cluster -k 2 --ignore kind", "label --target kind", "embed"])
def test_a_saved_model_answers_and_warns_as_apply_does(run, tmp_path, verb):
    (tmp_path / "new.csv").write_text("size,price,day,kind\nhuge,9000,,\nsmall,8000,2024-03-04,\n")
    direct = run(f"{verb} old.csv --apply new.csv --save-model m.hwm")
    (tmp_path / "old.csv").unlink()
    later = run("apply m.hwm new.csv --summary s.json")
    assert (later.exit_code, later.stdout) == (0, direct.stdout)
    assert "the old range" in later.stderr and "'huge': not seen before" in later.stderr
    assert set(later.stderr.splitlines()) <= set(direct.stderr.splitlines())
    assert json.loads((tmp_path / "s.json").read_text())["rows"] == 2


SHELVES = [["tea", "jam", "bun", "7"], ["saw", "axe", "nut", "8"]]
BASKETS = [[item for item in shelf if item != out] for shelf in SHELVES for out in shelf] * 3


def test_new_baskets_take_the_cluster_of_their_items(run, tmp_path):
    (tmp_path / "old.txt").write_text("\n".join(map(",".join, BASKETS)))
    (tmp_path / "new.txt").write_text("nut,saw,glue\njam,tea\nglue,ink")
    (tmp_path / "numbers.txt").write_text("7 9\n8 9")
    old = column(run("cluster old.txt --dual -k 2 --save-model m.hwm"), "cluster")
    new = run("apply m.hwm new.txt")
    assert column(new, "cluster") == [old[4], old[0], "-1"] and old[0] != old[4]
    assert "'glue', 'ink': not seen before" in new.stderr
    assert column(run("apply m.hwm numbers.txt"), "cluster") == [old[0], old[4]]
    assert "the new edges have none" in run("apply m.hwm new.txt --no-dual").stderr


@pytest.mark.parametrize("cut", ["", "--min-edge-size 2"])
def test_new_items_take_the_cluster_of_those_in_their_baskets(run, tmp_path, cut):
    (tmp_path / "old.txt").write_text("\n".join(map(",".join, [["tea"], *BASKETS])))
    (tmp_path / "new.txt").write_text("nut,saw,glue\njam,cake\nink,pen")
    old, new = (
        dict(zip(column(result, "vertex"), column(result, "cluster"), strict=True))
        for result in (
            run(f"cluster old.txt -k 2 {cut} --save-model m.hwm"),
            run("apply m.hwm new.txt"),
        )
    )
    expected = [old["saw"], old["saw"], old["jam"], "-1"]
    assert [new[item] for item in ("saw", "glue", "cake", "pen")] == expected


def test_a_long_table_is_read_as_the_first_was(run, tmp_path):
    rows = [f"c{i},{item}" for i, basket in enumerate(BASKETS) for item in basket]
    (tmp_path / "old.csv").write_text("\n".join(["who,what", *rows]))
    (tmp_path / "known.csv").write_text("c0,cook\nc1,cook\nc4,smith\nc5,smith\n")
    (tmp_path / "new.csv").write_text("what,who\naxe,ann\ntea,bo\nnut,ann\n")
    run("label old.csv --vertex who --edge what --labels known.csv --save-model m.hwm")
    new = run("apply m.hwm new.csv")
    assert (column(new, "vertex"), column(new, "label")) == (["ann", "bo"], ["smith", "cook"])
    assert "swapped" in run("apply m.hwm new.csv --vertex what --edge who").stderr


def test_no_model_is_kept_from_a_run_that_fails(run, tmp_path):
    (tmp_path / "m.hwm").write_text("older")
    assert run("embed old.csv --apply new.csv --save-model m.hwm").exit_code == 2
    assert (tmp_path / "m.hwm").read_text() == "older"


def test_a_shape_told_from_the_content_holds_for_a_file_too_short_to_show_it(run, tmp_path):
    ragged = [basket[: 2 + i % 2] for i, basket in enumerate(BASKETS * 2)]
    (tmp_path / "old.csv").write_text("\n".join(map(",".join, ragged + BASKETS)))
    (tmp_path / "new.csv").write_text("nut,saw\n")
    old = column(run("cluster old.csv --dual -k 2 --save-model m.hwm"), "cluster")
    assert column(run("apply m.hwm new.csv"), "cluster") == [old[4]]


def test_the_rows_of_a_table_are_not_taken_for_old_vertices(run, tmp_path):
    (tmp_path / "old.txt").write_text("0 1\n1 2\n2 0\n2 3\n3 4\n4 5\n5 3\n")
    run("embed old.txt --save-model m.hwm")
    assert "the new rows are a table" in run("apply m.hwm new.csv").stderr


def test_a_name_reaches_the_output_the_report_and_the_model(run, tmp_path):
    line = "cluster old.csv -k 2 --name 1==mine --save-model m.hwm --report page.html"
    result = run(line)
    found = dict(zip(column(result, "cluster"), column(result, "cluster_name"), strict=True))
    assert found["1"].endswith("=mine")
    assert not found["1"].startswith("=")
    assert "size" in found["0"] or "price" in found["0"]
    assert "=mine" in (tmp_path / "page.html").read_text("utf-8")
    for again in (
        "apply m.hwm old.csv --names",
        "cluster old.csv -k 2 --name 1==mine --apply old.csv",
    ):
        assert column(run(again), "cluster_name") == column(result, "cluster_name")
    assert set(column(run("apply m.hwm old.csv --name 0=yours"), "cluster_name")) == {
        "yours",
        found["1"],
    }


@pytest.mark.parametrize(("name", "cause"), [("7=far", "no cluster 7"), ("far", "N=TEXT")])
def test_a_name_that_fits_no_cluster(run, name, cause):
    result = run(f"cluster old.csv -k 2 --name {name}")
    assert result.exit_code != 0
    assert cause in result.stderr


def test_clusters_finer_than_the_truth_are_pure(run, tmp_path):
    run("cluster old.csv -k 4 --truth size --summary facts.json --report page.html")
    scores = json.loads((tmp_path / "facts.json").read_text())["scores"]
    assert (scores["purity"], scores["commonest_class_share"]) == (1, 0.5)
    assert scores["error"] > 0
    assert "100% pure" in (tmp_path / "page.html").read_text("utf-8")
