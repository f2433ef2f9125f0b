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


def test_mistakes(run, tmp_path):
    (tmp_path / "edges.txt").write_text("0 1 2\n2 3 4\n4 5 0\n")
    for line, message in {
        "embed old.csv --apply new.csv": "new.csv: the new rows have no column 'kind'",
        "embed old.csv --apply gone.csv": "does not exist",
        "embed old.csv --apply new.csv -o new.csv": "already uses that file",
        "embed edges.txt --apply new.csv": "needs INPUT to be a table",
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
