"""Addresses, against fsspec's store in memory."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from samples import run

import hyperweft as hw

fsspec = pytest.importorskip("fsspec")
TRUTH = np.arange(200) % 2
FRAME = pd.DataFrame({name: np.array([f"{name}0", f"{name}1"])[TRUTH] for name in "abc"})


@pytest.fixture
def store():
    files = fsspec.filesystem("memory")
    files.pipe("/bucket/t.csv", FRAME.to_csv(index=False).encode())
    files.pipe("/bucket/t.parquet", FRAME.to_parquet())
    for part in (0, 1):
        files.pipe(f"/bucket/parts/{part}.parquet", FRAME[100 * part :][:100].to_parquet())
    yield files
    files.rm("/bucket", recursive=True)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "parts"])
@pytest.mark.parametrize("where", [(), ("--memory-limit", "1GB")])
def test_read_and_write(store, name, where):
    result = run("cluster", f"memory://bucket/{name}", "-o", "memory://bucket/o.csv", *where)
    assert result.exit_code == 0, result.output
    found = pd.read_csv(io.BytesIO(store.cat("/bucket/o.csv")))
    assert hw.metrics.adjusted_rand_index(TRUTH, found.cluster) == 1


def test_labels_models_and_new_rows(store):
    store.pipe("/bucket/known.csv", b"row,label\n0,x\n1,y\n2,x\n3,y\n")
    table, model = "memory://bucket/t.csv", "memory://bucket/m.hwm"
    known = "--labels", "memory://bucket/known.csv"
    assert (result := run("label", table, *known, "--save-model", model)).exit_code == 0, (
        result.output
    )
    found = pd.read_csv(io.StringIO(run("apply", model, table).stdout))
    assert found.label.tolist() == ["x", "y"] * 100
    assert hw.load_model(model)(FRAME).labels.tolist() == ["x", "y"] * 100
    assert hw.read(table).n_vertices == 200


@pytest.mark.parametrize(("source", "output"), [("t.csv", "t.csv"), ("parts", "parts/0.parquet")])
def test_the_input_is_not_overwritten(store, source, output):
    before = store.cat(f"/bucket/{output}")
    result = run("cluster", f"memory://bucket/{source}", "-o", f"memory://bucket/{output}")
    assert "already uses" in result.output
    assert store.cat(f"/bucket/{output}") == before


@pytest.mark.parametrize(
    ("address", "cause"),
    [("memory://bucket/no.csv", "bucket/no.csv: No such file"), ("nowhere://a/t.csv", "not known")],
)
def test_a_wrong_address(store, address, cause):
    result = run("cluster", address)
    assert result.exit_code != 0
    assert cause in result.output


@pytest.mark.parametrize(
    "arguments", [("memory://locked/t.csv",), ("-", "-o", "memory://locked/o.csv")]
)
def test_a_store_that_cannot_be_reached(arguments, monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("Unable to locate credentials")

    monkeypatch.setattr("hyperweft.io.locations._reached", set())
    monkeypatch.setattr(type(fsspec.filesystem("memory")), "exists", refuse)
    assert ".csv: Unable to locate credentials" in run("cluster", *arguments).output


@pytest.mark.parametrize("where", [(), ("--memory-limit", "1GB")])
def test_text_as_polars_writes_it(tmp_path, where):
    views = {name: pa.array(FRAME[name].tolist(), pa.string_view()) for name in FRAME}
    parquet.write_table(pa.table(views), tmp_path / "t.parquet")
    found = pd.read_csv(io.StringIO(run("cluster", tmp_path / "t.parquet", *where).stdout))
    assert hw.metrics.adjusted_rand_index(TRUTH, found.cluster) == 1
