"""Shards on a real cluster, and on disk, against the same hypergraph in memory."""

import os
import signal
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hyperweft as hw


@pytest.fixture(scope="module")
def planted():
    h, truth = hw.generators.planted_partition(1_500, 9_000, 4)
    return h.with_weights(np.random.default_rng(0).uniform(1, 2, h.n_edges)), truth


@pytest.fixture(scope="module")
def rows(planted):
    pins = planted[0].incidence.tocoo()
    frame = pd.DataFrame({"vertex": pins.row, "edge": pins.col})
    frame["weight"] = planted[0].weights[pins.col]
    return pd.concat([frame, frame[:50]]).sample(frac=1, random_state=0)


def write(frame, folder):
    for i, part in enumerate(np.array_split(np.arange(len(frame)), 3)):
        frame.iloc[part].to_parquet(folder / f"part-{i}.parquet", row_group_size=9_000)
    (folder / "_SUCCESS").touch()
    return folder


@pytest.fixture(params=["dask", "disk"])
def shard(request, monkeypatch):
    monkeypatch.setattr("hyperweft.sharding.pieces.PIECE_CELLS", 60_000)
    monkeypatch.setattr("hyperweft.sharding.pieces.PIECE_BYTES", 20_000)
    if request.param == "dask":
        request.getfixturevalue("client")
    limit = "2MB" if request.param == "disk" else None
    return lambda source, **options: hw.shard(source, memory_limit=limit, **options)


def test_the_verbs_give_the_single_machine_results(shard, planted, rows, tmp_path):
    (h, truth), sharded = planted, shard(write(rows, tmp_path))
    assert len(sharded.pins.backend.shards) > 2
    assert (sharded.n_vertices, sharded.n_edges, sharded.n_pins) == (1_500, 9_000, h.n_pins)
    assert_array_equal(sharded.weights, h.weights[sharded.edges])

    ours, theirs = hw.embed(sharded, 3, "saito"), hw.embed(h, 3, "saito")
    assert_allclose(ours.eigenvalues, theirs.eigenvalues, atol=1e-9)
    ours, theirs = hw.cluster(sharded, 4, "spectral"), hw.cluster(h, 4, "spectral")
    assert_array_equal(ours.labels, theirs.labels)
    assert ours.ncut == pytest.approx(theirs.ncut)
    known = dict(enumerate(truth[:40]))
    ours, theirs = (hw.label(each, known, method="spread") for each in (sharded, h))
    assert_allclose(ours.scores, theirs.scores, atol=1e-5)
    ours, theirs = (
        hw.label(each, known, None, "p-laplacian", p=1.5, mu=1) for each in (sharded, h)
    )
    assert_allclose(ours.scores, theirs.scores, atol=1e-3)
    assert_array_equal(hw.cluster(sharded, 4).labels, hw.cluster(h, 4).labels)


@pytest.mark.parametrize(
    "spell", [lambda v: v + 1, lambda v: (v - 9) * 10**12, lambda v: f"v{v:04}"]
)
def test_arbitrary_ids(shard, planted, rows, tmp_path, spell):
    named = pd.DataFrame(
        {"item": rows.vertex.astype(object).map(spell), "order": rows.edge.map(spell)}
    )
    sharded = shard(write(named, tmp_path), vertex="item", edge="order")
    assert sharded.vertices.tolist() == list(map(spell, range(1_500)))
    assert_array_equal(sharded.degrees, planted[0].unweighted().degrees)
    sizes = dict(zip(sharded.edges.tolist(), sharded.edge_sizes, strict=True))
    assert [sizes[spell(edge)] for edge in range(9_000)] == planted[0].edge_sizes.tolist()


def test_text_ids_are_integers_only_if_all_are(shard, tmp_path):
    lines = ["Orders", "vertex;edge", *(f"{i % 50};{i // 5}" for i in range(5_000)), "007;1", "x;"]
    (path := tmp_path / "long.csv").write_text("\n".join(lines))
    sharded, whole = shard(path), hw.read(path)
    assert sharded.vertices.tolist() == whole.vertices.tolist()
    assert_array_equal(sharded.degrees, whole.degrees)


def test_a_dask_data_frame(client, planted, rows):
    import dask.dataframe as dd

    assert_allclose(hw.shard(dd.from_pandas(rows, npartitions=4)).degrees, planted[0].degrees)


def test_nothing_is_gathered_silently(shard, rows, tmp_path):
    sharded = shard(write(rows, tmp_path))
    for call, name in [
        (lambda: sharded.incidence, "all the pins"),
        (lambda: hw.cluster(sharded, 2, "spectral", rounding="threshold"), "threshold"),
        (lambda: hw.cluster(sharded, 2, "total-variation"), "total-variation"),
        (lambda: shard(tmp_path, largest_component=True), "--largest-component"),
    ]:
        with pytest.raises(hw.NotDistributedError, match=name):
            call()


def test_bad_shards_are_named(shard, rows, tmp_path):
    with pytest.raises(FileNotFoundError):
        shard(tmp_path / "absent")
    with pytest.raises(hw.InputError, match="differ within edge"):
        shard(write(rows.assign(weight=np.arange(len(rows))), tmp_path))
    data = (victim := write(rows, tmp_path) / "part-1.parquet").read_bytes()
    for damaged in (data[:-9], data[:4] + bytes(500) + data[504:]):
        victim.write_bytes(damaged)
        with pytest.raises(hw.FormatError, match=r"part-1\.parquet"):
            shard(tmp_path)


def test_workers_with_another_version_are_refused(client, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "run", lambda *_, **__: {"a worker": "0.0.1"})
    with pytest.raises(hw.ClusterError, match=f"has hyperweft 0.0.1; install {hw.__version__} on"):
        hw.shard(tmp_path)


def test_a_worker_killed_in_the_middle_of_a_solve(client, planted, rows, tmp_path):
    sharded, killed = hw.shard(write(rows, tmp_path)), []

    def kill_once(stage, fraction):
        if not killed and stage == "Finding eigenvectors":
            killed.append(client.who_has(sharded.pins.backend.shards).popitem()[1][0])
            os.kill(client.run(os.getpid)[killed[0]], signal.SIGKILL)

    with hw.on_progress(kill_once):
        ours = hw.cluster(sharded, 4, "spectral", tolerance=1e-6)
    theirs = hw.cluster(planted[0], 4, "spectral")
    assert killed[0] not in client.nthreads()
    assert_allclose(ours.eigenvalues, theirs.eigenvalues, atol=1e-5)
    assert_array_equal(ours.labels, theirs.labels)


def test_an_adaptive_cluster_starts_from_no_workers(tmp_path):
    distributed = pytest.importorskip("distributed")
    from hyperweft.backends.dask_pool import local_cluster

    pd.DataFrame({"vertex": [0, 1, 1, 2], "edge": [0, 0, 1, 1]}).to_parquet(tmp_path / "p.parquet")
    with local_cluster(1) as cluster, distributed.Client(cluster):
        cluster.scale(0)
        while cluster.scheduler.workers:
            time.sleep(0.05)
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        assert hw.shard(tmp_path / "p.parquet").n_vertices == 3
