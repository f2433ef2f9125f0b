import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import samples
import scipy.sparse as sp

CUSTOMERS = pd.read_csv(Path(__file__).parents[2] / "examples" / "customers.csv")
TRUTH = CUSTOMERS.segment


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CUSTOMERS.assign(segment=TRUTH[:30]).to_csv("shop.csv", index=False)
    Path("edges.txt").write_text("0 1 2\n2 3\n3 4 5\n")
    Path("known.csv").write_text("0,a\n5,b\n")


def run(line):
    return samples.run("label", *line.split())


def output(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def fill_in(path):
    """As a user would: in capitals, sorted, and with one row left open."""
    rows = pd.read_csv(path)
    assert rows.label.isna().all()
    assert "segment" not in rows
    answers = TRUTH.set_axis(CUSTOMERS.customer)[rows.customer].str.upper().to_numpy()
    rows.assign(label=[None, *answers[1:]]).sort_values("age").to_csv(path, index=False)
    return set(rows.customer[1:])


@pytest.mark.parametrize("ids", ["", "--id customer"])
def test_two_rounds_of_suggestions(ids):
    line, answered = f"shop.csv --target segment {ids}", set(CUSTOMERS.customer[:30])
    for name in ("one.csv", "two.csv"):
        assert f"--labels {name} added" in run(f"{line} --suggest 10 -o {name}").stderr
        new = fill_in(name)
        assert not answered & new
        line, answered = f"{line} --labels {name}", answered | new
    rows = output(result := run(line))
    assert set(rows.customer[rows.known]) == answered
    assert (rows.label == TRUTH).mean() > 0.95
    assert "9 labels from two.csv." in result.stderr


def test_slips_between_rounds_are_caught():
    asking = "shop.csv --target segment --suggest 10 -o one.csv"
    assert run(asking).exit_code == run(asking).exit_code == 0
    fill_in("one.csv")
    assert "labels that were filled in" in run(asking).stderr
    assert "add --target segment" in run("shop.csv --labels one.csv").stderr
    pd.read_csv("shop.csv").sort_values("age").to_csv("shop.csv", index=False)
    rows = output(run("shop.csv --target segment --labels one.csv"))
    answers = pd.read_csv("one.csv").set_index("customer").label.dropna()
    assert rows.set_index("customer").label[answers.index].equals(answers.str.lower())
    pd.read_csv("shop.csv").drop(columns=["customer", "basket"]).to_csv("shop.csv", index=False)
    result = run("shop.csv --target segment --labels one.csv")
    assert (result.exit_code, "one.csv: its rows are not those" in result.stderr) == (2, True)


def test_a_later_label_overrules_and_the_summary_doubts_it():
    Path("fix.csv").write_text("C0000,business\n")
    line = "shop.csv --id customer --target segment --labels fix.csv --explain C0100"
    rows = output(result := run(f"{line} --summary s.json"))
    summary = json.loads(Path("s.json").read_text())
    assert rows.label[0] == "business"
    assert "1 overruled" in result.stderr
    assert "C0000: given as business" in result.stderr
    assert summary["suspects"][0]["likely"] == TRUTH[0]
    assert summary["explanations"][0]["label"] == rows.label[100]
    assert summary["expected_accuracy"] == pytest.approx(rows.confidence[30:].mean(), abs=1e-3)
    assert summary["importance"]["basket"] > summary["importance"]["region"]


def test_suggestions_for_a_network_are_read_back():
    rows = output(run("edges.txt --labels known.csv --suggest 2"))
    rows.assign(label="c").to_csv("more.csv", index=False)
    final = output(result := run("edges.txt --labels known.csv --labels more.csv"))
    assert final.label[rows.vertex].tolist() == ["c", "c"]
    assert "new: 'c'" in result.stderr


def test_features_declare_vertices():
    sp.save_npz("words.npz", sp.csr_array(np.eye(12)[[0, 0, 0, 1, 1, 1, 1, 0]]))
    rows = output(run("edges.txt --labels known.csv --features words.npz"))
    assert "".join(rows.label) == "aaabbbba"


def test_the_options_of_other_methods():
    options = "-p 1.5 --mu 1 --mu 2 --decision sign --solver gauss-jacobi --tolerance 0.01"
    rows = output(run(f"edges.txt --labels known.csv --method p-laplacian {options} --summary s"))
    assert "".join(rows.label) == "aaabbb"
    assert json.loads(Path("s").read_text())["parameters"]["p"] == 1.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("shop.csv", "--target, --labels or both"),
        ("shop.csv --target region --suggest 3", "every label is known"),
        ("shop.csv --target segment --suggest 3 --apply shop.csv", "cannot go with"),
        ("edges.txt --labels known.csv --method spread --suggest 1", "need the default method"),
        ("edges.txt --labels known.csv --explain 77", "no vertex 77"),
        ("edges.txt --labels known.csv --alpha 0.5", "--method spread"),
    ],
)
def test_mistakes(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
