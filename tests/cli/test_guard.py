"""No command writes over what it reads, loses output in silence, or leaves files behind."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from samples import PETS, put, run

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")
COMMAND = [sys.executable, "-m", "hyperweft"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path, "t.csv", PETS)
    put(tmp_path, "truth.csv", "0,a\n1,b\n")
    (tmp_path / "folder").mkdir()
    pd.read_csv("t.csv").to_parquet("folder/a.parquet")
    os.link("t.csv", "twin.csv")
    os.link("folder/a.parquet", "twin.parquet")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "cluster t.csv --truth truth.csv -o truth.csv",
        "label t.csv --target truth.csv -o folder/../truth.csv",
        "label t.csv --labels truth.csv --summary truth.csv",
        "cluster t.csv --apply truth.csv --save-model truth.csv",
        "embed t.csv -o twin.csv",
        "embed t.csv -o out.json --summary ./out.json",
        "convert folder folder/a.parquet",
        "convert folder folder/new.parquet",
        "embed folder -o twin.parquet",
        "recover t.csv --truth truth.csv -o truth.csv",
    ],
)
def test_no_input_or_output_is_written_over(tmp_path, line):
    before, result = contents(tmp_path), run(*line.split())
    assert (result.exit_code, "this command" in result.stderr) == (2, True)
    assert contents(tmp_path) == before


@linux_only
@pytest.mark.parametrize("line", ["- -o t.csv < t.csv", "t.csv >> t.csv"])
def test_nor_through_a_standard_stream(tmp_path, line):
    done = subprocess.run(f"{' '.join(COMMAND)} embed {line}", shell=True, capture_output=True)
    assert (done.returncode, (tmp_path / "t.csv").read_text()) == (2, PETS)


@linux_only
def test_unbuffered_output_on_a_full_disk_is_an_error(tmp_path):
    put(tmp_path, "e.txt", "".join(f"{i},{i + 1}\n" for i in range(3000)))
    line = f"ulimit -f 10; PYTHONUNBUFFERED=1 {' '.join(COMMAND)} convert e.txt - > out.csv"
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr) == (1, True)


def test_info_prints_any_text_on_any_console(tmp_path):
    put(tmp_path, "t.csv", PETS.replace("colour", "цвет"))
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "info", "t.csv"], capture_output=True, env=environment)
    assert "column цвет" in done.stdout.decode()


@linux_only
def test_shards_are_removed_on_termination(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    os.mkfifo("out.csv")  # Nothing reads it, so the command waits with its shards on disk.
    pins = "".join(f"{(edge + step) % 9},{edge}\n" for edge in range(9) for step in range(3))
    put(tmp_path, "pins.csv", f"vertex,edge\n{pins}")
    line = [*COMMAND, "embed", "pins.csv", "--memory-limit", "1GB", "-o", "out.csv"]
    with subprocess.Popen(line, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while not any(scratch.glob("*/*")) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(60)
        finally:
            process.kill()
    assert (process.returncode, list(scratch.iterdir())) == (-signal.SIGTERM, [])
