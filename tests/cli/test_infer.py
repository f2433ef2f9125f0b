import json
from math import log
from pathlib import Path

import pytest
from click.testing import CliRunner

from hyperweft.cli.group import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.uai").write_text("MARKOV\n2\n2 2\n1\n2 0 1\n4\n0 4 6 0\n")


def infer(*arguments):
    return CliRunner().invoke(main, ["infer", *arguments])


def test_the_assignment_goes_to_standard_output():
    result = infer("m.uai", "--summary", "s.json")
    assert (result.exit_code, result.stdout) == (0, "variable,value\n0,1\n1,0\n")
    assert "Log score 1.791759469, proved optimal by elimination." in result.stderr
    summary = json.loads(Path("s.json").read_text())
    assert summary["proved"] is True
    assert summary["log_score"] == summary["upper_bound"] == pytest.approx(log(6))


def test_evidence_and_options():
    Path("e.evid").write_text("1 0 0")
    options = "--method", "message-passing", "--time-limit", "5", "-o", "out.csv", "--quiet"
    result = infer("m.uai", "--evidence", "e.evid", *options)
    assert (result.exit_code, result.output) == (0, "")
    assert Path("out.csv").read_text() == "variable,value\n0,0\n1,1\n"


@pytest.mark.parametrize(
    ("evidence", "message"),
    [("2 0 0 1 0", "the model is infeasible"), ("1\n0 5", "e.evid, line 2: variable 0 has")],
)
def test_bad_input_writes_nothing(evidence, message):
    Path("e.evid").write_text(evidence)
    result = infer("m.uai", "--evidence", "e.evid", "-o", "out.csv")
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("out.csv").exists()
