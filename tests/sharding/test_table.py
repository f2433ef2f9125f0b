"""A table longer than its sample, against the same table in memory."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import run

import hyperweft as hw

ROWS, DISK = 3_000, ("--memory-limit", "1GB")
TRUTH = np.arange(ROWS) * 3 // ROWS  # Sorted, so that the first rows are no sample.
KINDS = np.array(["ant", "bee", "cat"])[TRUTH]
KNOWN = np.arange(0, ROWS, 50)


@pytest.fixture(autouse=True)
def short_samples(monkeypatch):
    monkeypatch.setattr("hyperweft.sharding.table.SAMPLE_ROWS", 400)
    monkeypatch.setattr("hyperweft.sharding.pieces.PIECE_BYTES", 30_000)
    monkeypatch.setattr("hyperweft.api.sampling.RUN_ROWS", 500)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": [f"row{i}" for i in range(ROWS)],
            "x": rng.normal(7 * TRUTH).round(3),
            "y": rng.normal(7 * (TRUTH == 1)).round(3),
            "noise": rng.choice(["p", "q"], ROWS),
            "kind": np.where(np.isin(np.arange(ROWS), KNOWN), KINDS, None),
        }
    )


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.fixture(params=["disk", "scheduler"])
def where(request):
    if request.param == "disk":
        return DISK
    return "--scheduler", request.getfixturevalue("client").scheduler.address


def output(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


def test_label_is_as_right_as_in_memory(path, frame, where):
    command = "label", path, "--target", "kind", "--probabilities"
    found, whole = output(*command, *where), output(*command)
    assert list(found) == list(whole)
    pd.testing.assert_frame_equal(found[list(frame)], whole[list(frame)])
    assert np.mean(found.label == KINDS) >= np.mean(whole.label == KINDS) - 0.01 > 0.95
    assert_array_equal(np.flatnonzero(found.known), KNOWN)


@pytest.mark.parametrize("key", ["name", "row"])
def test_labels_from_a_file_reach_their_rows(path, frame, tmp_path, key):
    ids = frame.name[KNOWN] if key == "name" else KNOWN
    pd.DataFrame({key: ids, "label": KINDS[KNOWN]}).to_csv(tmp_path / "known.csv", index=False)
    found = output("label", path, "--ignore", "kind", "--labels", tmp_path / "known.csv", *DISK)
    assert_array_equal(np.flatnonzero(found.known), KNOWN)
    assert np.mean(found.label == KINDS) > 0.98


def test_numbers(frame, tmp_path):
    amounts = frame.assign(kind=(3 * frame.x + 100).where(frame.kind.notna()))
    amounts.to_parquet(tmp_path / "t.parquet")
    found = output("label", tmp_path / "t.parquet", "--target", "kind", *DISK)
    assert np.abs(found.label - 3 * frame.x - 100).mean() < 2


def test_cluster_and_then_apply(path, tmp_path, where):
    model, facts, page = tmp_path / "m.hwm", tmp_path / "facts.json", tmp_path / "page.html"
    files = "--save-model", model, "--summary", facts, "--report", page
    found = output("cluster", path, "--ignore", "kind", "--names", "--confidence", *files, *where)
    assert hw.metrics.adjusted_rand_index(TRUTH, found.cluster) > 0.98
    assert found.groupby("cluster").cluster_name.nunique().tolist() == [1, 1, 1]
    assert json.loads(facts.read_text())["sample"] == {"rows": 400, "of": ROWS}
    assert "400 of the 3,000" in page.read_text("utf-8")
    streamed, whole = run("apply", model, path, *where), run("apply", model, path)
    assert streamed.stdout == whole.stdout != ""
    assert streamed.stderr.splitlines()[0] == whole.stderr.splitlines()[0]


def test_embed(path):
    found = output("embed", path, "--ignore", "kind", "--ignore", "noise", *DISK)
    points = found[["x1", "x2"]].to_numpy()
    centres = np.array([points[each == TRUTH].mean(axis=0) for each in range(3)])
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    assert np.mean(nearest == TRUTH) > 0.98


def test_in_python(path, frame):
    table = hw.shard(path, memory_limit="1GB", id="name", ignore=["kind"])
    clusters = hw.cluster(table)
    assert_array_equal(clusters.vertices, frame.name)
    assert hw.metrics.adjusted_rand_index(TRUTH, clusters.labels) > 0.98
    assert len(clusters.sample.labels) == 400
    assert len(clusters.profile().columns) == 4
    assert_array_equal(hw.extend(table, clusters)(frame[:5]).labels, clusters.labels[:5])
    labels = hw.label(table, dict(zip(frame.name[KNOWN], KINDS[KNOWN], strict=True)))
    assert np.mean(labels.to_frame().label == KINDS) > 0.98
    assert_array_equal(np.flatnonzero(labels.known), KNOWN)
    assert hw.embed(table, 2).coordinates.shape == (ROWS, 2)
    with pytest.raises(hw.InputError, match="only cluster, label and embed"):
        hw.spectrum(table, 2)


@pytest.mark.parametrize("header", [True, False])
def test_row_numbers_are_those_of_the_file(tmp_path, header, monkeypatch):
    """Each record holds its own row number. Empty rows, and cells of two lines, come between."""
    monkeypatch.setattr("hyperweft.sharding.pieces.PIECE_BYTES", 100)
    monkeypatch.setattr("hyperweft.sharding.table.SAMPLE_ROWS", 50)
    rows = ["Survey of 2024", "", "row,kind,text"] if header else [""]
    for kind in np.random.default_rng(0).integers(4, size=400).tolist():
        rows.append(["", ",,", f"{len(rows) + 1},a,x", f'{len(rows) + 1},b,"x\ny"'][kind])
    (tmp_path / "t.csv").write_text("\n".join(rows) + "\n")
    options = {"shape": "table"} | ({} if header else {"header": False})
    sample = hw.shard(tmp_path / "t.csv", memory_limit="1GB", **options)
    for each in (sample, sample.including(lambda _, positions: positions % 2 == 0)):
        assert each.cells.numbers.tolist() == list(map(int, each.rows[0].to_pylist()))


def test_apply_in_pieces_writes_a_summary_and_a_workbook(path, tmp_path, where):
    model, ours, theirs = (tmp_path / name for name in ("m.hwm", "ours.json", "theirs.json"))
    output("cluster", path, "--save-model", model, "--memory-limit", "1GB")
    expected = output("apply", model, path, "--summary", theirs)
    result = run("apply", model, path, "--summary", ours, "-o", tmp_path / "o.xlsx", *where)
    assert result.exit_code == 0, result.output
    ours, theirs = (json.loads(each.read_text()) | {"notes": None} for each in (ours, theirs))
    assert ours == theirs
    sheets = pd.read_excel(tmp_path / "o.xlsx", None, engine="openpyxl")
    assert sheets["Results"].cluster.tolist() == expected.cluster.tolist()
    assert sheets["Notes"].Notes[0].startswith(f"Applied to {len(expected):,} new rows")


def test_skipped_rows_are_counted_in_every_piece(path, tmp_path, monkeypatch):
    monkeypatch.setattr("hyperweft.sharding.pieces.HEAD_BYTES", 10_000)
    lines = path.read_text().splitlines()
    for place, line in ((2_500, ""), (2_000, lines[0]), (1_500, ""), (5, "")):
        lines.insert(place, line)
    path.write_text("\n".join(lines))
    fit = run("cluster", path, "--ignore", "kind", "--save-model", tmp_path / "m.hwm", *DISK)
    for result in (fit, run("apply", tmp_path / "m.hwm", path, *DISK)):
        notes = [each for each in result.stderr.splitlines() if each.startswith("Skipped")]
        assert notes == ["Skipped 3 empty rows.", "Skipped 1 repeat of the header."]
