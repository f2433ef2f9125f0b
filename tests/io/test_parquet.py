import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from samples import PETS, put, run, structure

import hyperweft as hw
from hyperweft.io import limits


def test_parquet_reads_as_csv_does_without_the_pandas_index(tmp_path):
    frame = pd.read_csv(io.StringIO(PETS), dtype={"colour": "category"})
    frame.set_axis([9, 4, 7, 1, 3, 8]).to_parquet(tmp_path / "t.parquet")
    h, same = (
        hw.read(each, id="name") for each in (tmp_path / "t.parquet", put(tmp_path, "t.csv", PETS))
    )
    assert h.vertices.tolist() == same.vertices.tolist()
    assert {e: set(h.members(e)) for e in h.edges} == {e: set(same.members(e)) for e in same.edges}


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_typed_columns_come_back_in_results(tmp_path, suffix):
    frame = pd.read_csv(io.StringIO(PETS)).assign(
        kind=[1, None, 1, 2, None, 2], born=pd.Timestamp("2020-05-01"), toys=[["ball"]] * 6
    )
    frame.to_parquet(source := tmp_path / "t.parquet")
    out = tmp_path / f"out.{suffix}"
    assert run("label", source, "--target", "kind", "--ignore", "toys", "-o", out).exit_code == 0
    back = (
        pd.DataFrame(json.loads(out.read_text()))
        if suffix == "json"
        else getattr(pd, f"read_{suffix}")(out)
    )
    assert back["label"].astype(int).tolist() == [1, 1, 1, 2, 2, 2]
    assert back["kind"].isna().sum() == 2
    assert str(back["born"][0]).startswith("2020-05-01")


def test_text_ids_stay_text(tmp_path):
    h = hw.Hypergraph.from_edges({"5": ["1", "2"], "3": ["2", "10"]}, weights=[0.5, 2])
    hw.write(h, tmp_path / "h.parquet")
    back = hw.read(tmp_path / "h.parquet")
    assert (back.vertices.tolist(), back.edges.tolist()) == (["1", "10", "2"], ["5", "3"])
    assert structure(back) == structure(h)


def test_unpacked_size_is_limited(tmp_path, monkeypatch):
    parquet.write_table(pa.table({"a": pa.nulls(2**20, pa.int64())}), tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "FREE_BYTES", 1000)
    with pytest.raises(hw.FormatError, match="unpacks to over"):
        hw.read(tmp_path / "t.parquet")


def test_a_folder_is_one_table(tmp_path):
    frame = pd.read_csv(io.StringIO(PETS))
    frame.to_parquet(whole := tmp_path / "whole.parquet")
    (folder := tmp_path / "pets" / "year=2020").mkdir(parents=True)
    with pytest.raises(hw.FormatError, match="no Parquet files"):
        hw.read(folder)
    put(folder, "_SUCCESS", "")
    frame[:4].to_parquet(folder / "part-2")
    frame[4:].iloc[:, ::-1].to_parquet(folder / "part-10")
    assert structure(hw.read(folder)) == structure(hw.read(whole))
    assert run("embed", folder).stdout == run("embed", whole).stdout != ""
    assert hw.TableEdge("year", 2020) in hw.read(folder.parent).edges.tolist()
    frame[["name"]].to_parquet(folder / "part-11")
    with pytest.raises(hw.FormatError, match="part-11: its columns are"):
        hw.read(folder)


@pytest.mark.parametrize("where", [[], ["--memory-limit", "1GB"]], ids=["memory", "shards"])
def test_values_come_back_as_they_were(tmp_path, where):
    frame = pd.DataFrame(
        {
            "until": np.array(["9999-12-31", "2020-01-01"] * 2, "datetime64[us]"),
            "account": [12345678901.0, np.nan, 2.5, 3],
            "month": pd.period_range("2020-02", periods=4, freq="M"),
            "wait": pd.to_timedelta([7, 7, 129_600, None], "s"),
            "band": pd.IntervalIndex.from_breaks([0, 2, 4, 6, 8]),
        }
    )
    frame.to_parquet(path := tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    script = "from hyperweft.cli import main; main()"  # Without pandas, which knows its own types.
    command = [sys.executable, "-c", script, "embed", path, "-d", "1", *where]
    first = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[1]
    assert first.startswith('9999-12-31 00:00:00.000000,12345678901,2020-02,00:00:07,"(0, 2]",')


def test_partitions_are_columns_and_a_log_is_refused(tmp_path):
    frame = pd.read_csv(io.StringIO(PETS)).assign(sound=["a/b"] * 3 + ["purr"] * 3)
    frame.to_parquet(folder := tmp_path / "pets", partition_cols=["sound"])
    for h in (hw.read(folder, id="name"), hw.shard(folder, memory_limit="1GB", id="name")):
        assert h.edge_sizes[h.edges.tolist().index(("sound", "a/b"))] == 3
    (folder / "_delta_log").mkdir()
    for read in (hw.read, lambda path: hw.shard(path, memory_limit="1GB")):
        with pytest.raises(hw.FormatError, match="Delta Lake"):
            read(folder)
