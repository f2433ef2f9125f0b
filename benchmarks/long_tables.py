"""The commands on tables too long for memory: accuracy, time and memory under an enforced cap."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

CLASSES, LABELS, GROUP_ROWS, CAP = 4, 500, 500_000, 2 * 10**9
VERBS = {"label": ("--target", "kind"), "cluster": ("--ignore", "kind")}


def run() -> None:
    compare(10**6, in_memory=True)
    compare(10**7)
    compare(10**8)


def compare(rows: int, in_memory: bool = False, verbs: tuple[str, ...] = tuple(VERBS)) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "table.parquet"), Path(folder, "out.parquet")
        write(table, rows)
        for verb in verbs:
            for capped in (False, True) if in_memory else (True,):
                command = sys.executable, "-m", "hyperweft", verb, table, *VERBS[verb], "-qo", out
                start = time.perf_counter()
                process = subprocess.Popen(
                    [*command, *("--memory-limit", "1GB") * capped],
                    preexec_fn=cap if capped else None,
                )
                _, status, usage = os.wait4(process.pid, 0)
                assert status == 0, status
                print(
                    f"{verb}, {rows:,} rows, {'capped' if capped else 'in memory'}: "
                    f"{time.perf_counter() - start:.0f} s, {usage.ru_maxrss / 1e6:.2f} GB, "
                    f"{share_right(out, verb):.4f} right",
                    flush=True,
                )


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def write(path: Path, rows: int) -> None:
    """Row i is of class i mod 4, which shifts one of four numbers and sways one category."""
    rng, truth, writer = np.random.default_rng(0), np.arange(GROUP_ROWS) % CLASSES, None
    words = pa.array(["north", "south", "east", "west"])
    for _ in range(rows // GROUP_ROWS):
        columns = {
            f"x{each}": (rng.standard_normal(GROUP_ROWS, np.float32) + 3 * (truth == each)).round(2)
            for each in range(CLASSES)
        }
        swayed = np.where(rng.random(GROUP_ROWS) < 0.5, truth, rng.integers(4, size=GROUP_ROWS))
        columns["region"] = words.take(swayed)
        columns["kind"] = words.take(pa.array(truth, mask=rng.random(GROUP_ROWS) > LABELS / rows))
        group = pa.table(columns)
        writer = writer or parquet.ParquetWriter(path, group.schema)
        writer.write(group)
    assert writer is not None
    writer.close()


def share_right(path: Path, column: str) -> float:
    """Each class is credited with its commonest answer, which no two may share."""
    counts: dict[object, np.ndarray] = {}
    first = 0
    for batch in parquet.ParquetFile(path).iter_batches(GROUP_ROWS, columns=[column]):
        answers, truth = batch[0].dictionary_encode(), (first + np.arange(len(batch))) % CLASSES
        codes, first = answers.indices.fill_null(-1).to_numpy(), first + len(batch)
        for code, answer in enumerate(answers.dictionary.to_pylist()):
            found = np.bincount(truth[codes == code], minlength=CLASSES)
            counts[answer] = counts.get(answer, 0) + found
    table = np.array(list(counts.values()))
    assert len(set(table.argmax(axis=0))) == CLASSES
    return float(table.max(axis=0).sum() / first)
