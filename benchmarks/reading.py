"""Readers, writers, converters and scores beside their peers, and how reading grows."""

import io
import json
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from string import ascii_uppercase
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

import hyperweft as hw
from benchmarks.harness import baselines, peak_bytes, race
from hyperweft.io.output import write_table

SIZES = (10**6, 10**7)
FILES = ("txt", "named.txt", "hgr", "mtx", "npz", "csv", "parquet", "json", "table.csv", "xlsx")
SHEET = "xl/worksheets/sheet1.xml"


def run(files: tuple[str, ...] = FILES) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if "txt" in files:
            for pins in (10**5, *SIZES):
                path = make(Path(folder), "txt", pins)
                peers = {"str.split": partial(baselines().split_read, path)}
                race(f"An edge list of {pins:,} pins", partial(hw.read, path), peers)
        print(f"{'':<14}" + "".join(f"{f'{pins:,} pins':>32}" for pins in SIZES))
        for kind in files:
            costs = [cost(make(Path(folder), kind, pins)) for pins in SIZES]
            cells = (f"{seconds:10.2f} s {size:8.0f} bytes a pin" for seconds, size in costs)
            print(f"  {kind:<12}{''.join(cells)}", flush=True)
        beside_peers(Path(folder))
    conversions()


def beside_peers(folder: Path, pins: int = 10**6) -> None:
    """A peer only parses or spells the file. It checks nothing, and numbers no ids."""
    import pandas as pd
    import scipy.io
    import scipy.sparse as sp

    peers: dict[str, tuple[str, Any, Any]] = {
        "mtx": ("SciPy", partial(scipy.io.mmread, spmatrix=False), scipy.io.mmwrite),
        "npz": ("SciPy", sp.load_npz, sp.save_npz),
        "csv": ("pandas", pd.read_csv, lambda path, x: x.to_csv(path, index=False)),
        "parquet": ("pandas", pd.read_parquet, lambda path, x: x.to_parquet(path)),
        "json": (
            "json",
            lambda path: json.loads(path.read_bytes()),
            lambda path, x: path.write_text(json.dumps(x)),
        ),
        "xlsx": ("pandas", partial(pd.read_excel, engine="calamine"), None),
    }
    for kind, (name, read, write) in peers.items():
        path, out = make(folder, kind, pins), folder / f"out.{kind}"
        race(f"read {kind}", partial(hw.read, path), {name: partial(read, path)}, repeats=1)
        if write is not None:
            theirs = {name: partial(write, out, read(path))}
            race(f"write {kind}", partial(hw.write, hw.read(path), out), theirs, repeats=1)


def conversions(pins: int = 10**6) -> None:
    import xgi
    from sklearn import metrics

    h = hw.generators.planted_partition(pins // 20, pins // 7).hypergraph
    edges = [[f"v{each}" for each in h.members(edge)] for edge in range(h.n_edges)]
    ours, theirs = partial(hw.Hypergraph.from_edges, edges), {"XGI": partial(xgi.Hypergraph, edges)}
    race("from_edges, string ids", ours, theirs, repeats=1)
    race("to_xgi", partial(hw.to_xgi, ours()), theirs, repeats=1)
    network = xgi.Hypergraph(edges)
    theirs = {"its incidence_matrix": partial(xgi.incidence_matrix, network)}
    race("from_xgi", partial(hw.from_xgi, network), theirs, repeats=1)
    labels = np.random.default_rng(0).integers(10, size=(2, pins))
    for score, peer in (
        (hw.metrics.accuracy, metrics.accuracy_score),
        (hw.metrics.adjusted_rand_index, metrics.adjusted_rand_score),
        (hw.metrics.normalized_mutual_information, metrics.normalized_mutual_info_score),
    ):
        race(score.__name__, partial(score, *labels), {"scikit-learn": partial(peer, *labels)})


def make(folder: Path, kind: str, pins: int) -> Path:
    path = folder / f"{pins}.{kind}"
    if path.exists():
        return path
    if kind in ("table.csv", "xlsx"):
        words = np.array([f"kind {letter}" for letter in "abcdefghijkl"])
        cells = np.random.default_rng(0).choice(words, (20, pins // 20))
        columns = {f"column {number}": column for number, column in enumerate(cells)}
        (write_workbook if kind == "xlsx" else write_table)(columns, path)
        return path
    incidence, _ = baselines().planted(pins)
    names = sorted(f"item{i}" for i in range(incidence.shape[0])) if "named" in kind else None
    hypergraph = hw.Hypergraph.from_incidence(incidence, vertices=names)
    with warnings.catch_warnings(action="ignore"):
        hw.write(hypergraph.subhypergraph(hypergraph.degrees > 0), path)
    return path


def write_workbook(columns: dict[str, np.ndarray], path: Path) -> None:
    """openpyxl's empty workbook, with the sheet written directly: it would take minutes."""
    import openpyxl

    openpyxl.Workbook().save(empty := io.BytesIO())
    cell = '<c r="{}{}" t="inlineStr"><is><t>{}</t></is></c>'.format
    rows = chain([list(columns)], zip(*(each.tolist() for each in columns.values()), strict=True))
    with ZipFile(empty) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in set(source.namelist()) - {SHEET}:
            book.writestr(name, source.read(name))
        with book.open(SHEET, "w") as sheet:
            sheet.write(b"<worksheet><sheetData>")
            for number, row in enumerate(rows, 1):
                cells = "".join(map(cell, ascii_uppercase, repeat(number), row))
                sheet.write(f'<row r="{number}">{cells}</row>'.encode())
            sheet.write(b"</sheetData></worksheet>")


def cost(path: Path) -> tuple[float, float]:
    """Seconds, and peak bytes a pin, in a fresh process that has no freed memory to reuse."""
    command = [sys.executable, "-m", "benchmarks.reading", str(path)]
    seconds, size = subprocess.run(command, check=True, capture_output=True).stdout.split()
    return float(seconds), float(size)


def _measure(path: Path) -> None:
    from hyperweft.io.hif_scan import scan_hif
    from hyperweft.io.scan import scan_integers

    scan_integers(b"1")
    scan_hif(b'{"metadata": {}, "nodes": [{"node": 1}]}')
    read, found = hw.read, []
    size = peak_bytes(lambda: found.append(read(path).n_pins))
    start = time.perf_counter()
    read(path)
    print(time.perf_counter() - start, size / found[0])


if __name__ == "__main__":
    _measure(Path(sys.argv[1]))
