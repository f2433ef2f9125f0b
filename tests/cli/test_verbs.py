"""The main commands, on bad input and on real data."""

import json

import numpy as np
import pytest
from samples import PETS, put, run

import hyperweft as hw


@pytest.mark.parametrize(
    ("name", "content", "arguments", "message"),
    [
        ("t.csv", PETS, ["cluster", "-k", 7], "cannot find 7 clusters"),
        ("t.csv", PETS, ["cluster", "-k", 0], "at least 1"),
        ("t.csv", PETS, ["embed", "-d", 9], "cannot find"),
        ("t.csv", "a,b\nx,\ny,\nx,\n", ["label", "--target", "b"], "no label is known"),
        ("t.csv", PETS, ["label"], "--target"),
        ("t.hgr", "2 3 1\n-1 1 2\n1 2 3\n", ["cluster", "-k", 2], "--unweighted"),
    ],
)
def test_bad_input_leaves_the_output_alone(tmp_path, name, content, arguments, message):
    out = put(tmp_path, "out.csv", "precious")
    result = run(*arguments, put(tmp_path, name, content), "-o", out)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert out.read_text() == "precious"
    assert len(list(tmp_path.iterdir())) == 2


def summary_of(tmp_path, *arguments):
    result = run(*arguments, "-o", tmp_path / "out.csv", "--summary", tmp_path / "summary.json")
    assert result.exit_code == 0, result.output
    return json.loads((tmp_path / "summary.json").read_text())


def test_mushroom(shared, tmp_path):
    table = shared / "data/tables/agaricus-lepiota.data"
    assert summary_of(tmp_path, "cluster", table, "-k", 2, "--truth", 1)["scores"]["error"] <= 0.12


def test_contact_high_school(shared, tmp_path):
    folder = shared / "data/networks/contact-high-school"
    arguments = "cluster", folder / "edges.txt", "-k", 9, "--truth", folder / "labels.txt"
    assert summary_of(tmp_path, *arguments)["scores"]["adjusted_rand_index"] >= 0.98


def test_walmart_runs_on_numba(shared):
    folder = shared / "data/networks/walmart-trips"
    h = hw.read(folder / "edges.txt.gz")
    truth = np.loadtxt(folder / "labels.txt", int)[h.vertices]
    assert (h.n_pins, h.components().max() + 1) == (460_630, 611)
    clusters = hw.cluster(h, 11, "spectral")
    labels = hw.label(h, dict(zip(h.vertices[::20], truth[::20], strict=True)), method="spread")
    assert clusters.parameters["backend"] == labels.parameters["backend"] == "numba"
    assert np.array_equal(clusters.labels >= 0, h.components() == 0)
    assert np.mean(labels.labels == truth) > np.bincount(truth).max() / len(truth)
