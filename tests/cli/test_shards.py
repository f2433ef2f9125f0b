"""The commands on shards, against the same commands in memory."""

import io
import json
import socket

import numpy as np
import pandas as pd
import psutil
import pytest
from samples import run

import hyperweft as hw

DISK = "--memory-limit", "2MB"


@pytest.fixture(scope="module")
def pins(tmp_path_factory):
    """A folder of memberships, beside files of labels."""
    h, truth = hw.generators.planted_partition(900, 6_000, 3)
    folder, entries = tmp_path_factory.mktemp("pins"), h.incidence.tocoo()
    frame = pd.DataFrame({"vertex": entries.row, "edge": entries.col})
    for part in range(3):
        frame[part::3].to_parquet(folder / f"{part}.parquet")
    (folder / "_truth.txt").write_text("\n".join(map(str, truth)))
    (folder / "_known.csv").write_text("".join(f"{v},{truth[v]}\n" for v in range(30)))
    return folder, truth


@pytest.fixture(params=["disk", "scheduler"])
def where(request):
    if request.param == "disk":
        return DISK
    return "--scheduler", request.getfixturevalue("client").scheduler.address


def test_cluster_and_label_memberships(pins, where, tmp_path):
    (folder, truth), out, summary = pins, tmp_path / "out.parquet", tmp_path / "summary.json"
    options = "-o", out, "--summary", summary, "--truth", folder / "_truth.txt", *where
    assert run("cluster", folder, "-k", 3, *options).exit_code == 0
    assert hw.metrics.adjusted_rand_index(truth, pd.read_parquet(out).cluster) > 0.99
    assert json.loads(summary.read_text())["scores"]["error"] < 0.01
    assert run("label", folder, "--labels", folder / "_known.csv", *options).exit_code == 0
    assert np.mean(pd.read_parquet(out).label.astype(int) == truth) > 0.99


def test_a_table_comes_back_with_its_own_rows(where, tmp_path, monkeypatch):
    monkeypatch.setattr("hyperweft.sharding.pieces.PIECE_BYTES", 9_000)
    rng, truth = np.random.default_rng(0), np.arange(2_000) % 2
    frame = pd.DataFrame(
        {c: [f"v{v}" for v in truth * 2 + rng.integers(3, size=2_000)] for c in "abcdefgh"}
    )
    frame["kind"] = np.where(np.arange(2_000) < 20, np.array(["cat", "dog"])[truth], "")
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    command = "label", path, "--target", "kind", "--method", "spread"
    sharded, whole = run(*command, *where), run(*command)
    assert sharded.exit_code == 0, sharded.output
    tables = (pd.read_csv(io.StringIO(each.stdout)) for each in (sharded, whole))
    pd.testing.assert_frame_equal(*tables, atol=2e-4)
    assert "a=v" in sharded.stderr


def test_a_local_cluster(pins):
    result = run("embed", pins[0], "--workers", 2, "--memory-limit", "2GB")
    assert result.exit_code == 0, result.output
    assert len(result.stdout.splitlines()) == 901


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_an_unreachable_scheduler(pins, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("hyperweft.backends.dask_pool.CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = run("cluster", pins[0], "--scheduler", "{}:{}".format(*unused.getsockname()))
    assert result.exit_code == 1
    assert "cannot reach a scheduler" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([*DISK, "--dual"], "--dual"),
        ([*DISK, "--method", "total-variation"], "total-variation"),
        (["--memory-limit", "plenty"], "not a size"),
        (["--memory-limit", "4"], "needs a unit"),
        (["--memory-limit", "1kB"], "must be at least"),
        (["--scheduler", "127.0.0.1:1", "--workers", "2"], "the cluster sets"),
    ],
)
def test_refusals(pins, options, message):
    result = run("cluster", pins[0], "-k", 2, *options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output


def test_a_job_too_large_for_memory_names_the_ways_out(monkeypatch):
    monkeypatch.setattr("hyperweft.basics.memory.capacity", lambda: 10**8)
    h = hw.Hypergraph.from_edges(np.arange(200_000).reshape(-1, 4))
    with pytest.raises(hw.InputError, match=r"needs about .* --workers.*--memory-limit"):
        hw.embed(h, 100)
