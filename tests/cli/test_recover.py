"""`hyperweft recover`, and `hyperweft generate`, which feeds it."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hyperweft.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_a_small_file_with_hints(run):
    Path("seen.txt").write_text("-1 ann bob\n+1 bob cy\n0 dee cy\n")
    Path("hints.csv").write_text("vertex,hint\nann,1\n")
    done = run("recover seen.txt --hints hints.csv --edge-noise 0.1 --hint-noise 0")
    assert done.stdout == "vertex,label,confidence\nann,1,1\nbob,-1,0.9\ncy,-1,0.82\ndee,0,0\n"
    assert done.exit_code == 0 and "Certified" in done.stderr


def test_a_code_is_decoded_from_its_received_word(run):
    Path("repeat.alist").write_text("3 2\n2 2\n1 2 1\n2 2\n1 0\n1 2\n2 0\n1 2\n2 3\n")
    Path("received.txt").write_text("-1.1\n0.4\n-0.9\n")
    done = run("recover repeat.alist --hints received.txt")
    assert [line.split(",")[1] for line in done.stdout.split()[1:]] == ["-1"] * 3
    assert done.exit_code == 0 and "Edge noise: 0.0%" in done.stderr
    assert "--hints" in run("recover repeat.alist").stderr


@pytest.mark.parametrize(
    "shape",
    [
        "-n 300",
        "-n 60 --hinted 0",
        "-n 10 -m 6 --complete",
        "-n 99 -m 3 --degree 30",
        "--on planted.txt -p 0.02",
    ],
)
def test_what_is_generated_is_recovered(run, shape):
    run("generate planted -n 100 --edges 1500 --edge-sizes 2 4 -o planted.txt")
    assert run(f"generate parities {shape} -o seen.txt.gz --truth truth.csv").exit_code == 0
    done = run("recover seen.txt.gz --truth truth.csv --summary summary.json -o labels.csv")
    summary = json.loads(Path("summary.json").read_text())
    assert (done.exit_code, summary["failed"], summary["wrong"]) == (0, False, 0)
    assert ("up to one sign" in done.stderr) == ("--hinted 0" in shape)


@pytest.mark.parametrize("quiet", ["", "--quiet"])
def test_failure_is_said_even_when_quiet(run, quiet):
    run("generate parities -n 200 -m 2 -p 0.5 --edges 1000 -o noise.txt")
    done = run(f"recover noise.txt {quiet}")
    assert done.exit_code == 1 and done.stderr.count("Recovery failed") == 1
    assert len(done.stdout.splitlines()) == 201


def test_bad_input_leaves_the_output_alone(run):
    Path("seen.txt").write_text("1 a b\noops a c\n")
    Path("labels.csv").write_text("precious")
    done = run("recover seen.txt -o labels.csv")
    assert done.exit_code == 2 and "seen.txt, line 2" in done.stderr
    assert Path("labels.csv").read_text() == "precious"


def test_planted_clusters_hold_their_edges(run):
    edges = run("generate planted -n 40 -k 4 --purity 1 --truth truth.csv").stdout.split()[-120:]
    truth = dict(line.split(",") for line in Path("truth.csv").read_text().split())
    assert len(edges) == 120
    assert all(len({truth[vertex] for vertex in edge.split(",")}) == 1 for edge in edges)


def test_generate_estimates_and_refuses(run):
    assert "663" in run("generate needed -n 200 -m 4").stdout
    assert run("generate parities --complete --degree 4").exit_code == 2
    assert run("generate parities -n 1000 -m 9 --complete").exit_code == 2
    assert run("generate parities -o same.csv --truth same.csv").exit_code == 2
