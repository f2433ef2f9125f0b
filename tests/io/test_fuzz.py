"""Any bytes give a sound hypergraph or our own error."""

import json
import os
import random
import warnings

import numpy as np
import openpyxl
import pytest
from samples import PETS, put

import hyperweft as hw
from hyperweft.io import lines
from hyperweft.io.dataset import Dataset

ROUNDS = int(os.environ.get("HYPERWEFT_FUZZ_ROUNDS", 120))
PIECES = [
    *'\n\n\r\t ,,;|""\'#%-+.019e[]{}:\0é\ufeff',
    "1" * 30,
    "99999999999",
    "nan",
    "null",
    "sep=",
    "\x1f",
]
JSON_VALUES = [None, True, -1, 1.5, 10**30, "", "head", [], {}, [[]], {"weight": []}, {"tail": 1}]
SEEDS = {
    "arff": "@attribute a {x,'y z'}\n@attribute b real\n@data\nx,1\n'y z',?\nx,2\n",
    "gmt": "A\tna\tx\ty\nB\t\ty\tz\n",
    "jsonl": '{"a": 1, "b": ["x"]}\n{"a": 1, "b": ["x", "y"], "c": {"d": null}}\n',
    "baskets.csv": "a,b,c\nb\nc,a\nd,b,a,c\nb,c\nd,a\n",
    "pairs.csv": "Source,Target,Weight\na,b,1\nb,c,2.5\nc,a,1\n",
    "pairs.txt": "1 2 {'weight': 2}\n2 3 {}\n",
    "totals.csv": ",A,,B\nn,x,y,z\n,kg,m,\n" + "p,1,2,u\nq,3,4,v\n" * 3 + "Total,12,18,\n",
}


def seed_file(folder, kind):
    path = folder / f"seed.{kind.removeprefix('long.')}"
    h = hw.Hypergraph.from_edges([[1, 2, 3], [3, 4], [4]], None if kind == "txt" else [2, 3, 4])
    if kind in ("json", "long.csv"):
        h = hw.Hypergraph.from_directed([({"a": 2}, ["b", "a"]), (["b"], [])], [2, 3])
    if kind in ("csv", "data"):
        return PETS.encode()
    if kind in SEEDS:
        return SEEDS[kind].encode()
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for line in PETS.split():
            book.active.append(line.split(","))
        book.save(path)
    else:
        with warnings.catch_warnings(action="ignore"):
            hw.write(h.with_attributes("edge", note=["x"] * h.n_edges), path)
    return path.read_bytes()


def mutate(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 3, 20, len(data)])
        piece = rng.choice([b"", rng.randbytes(1), *[rng.choice(PIECES).encode()] * 4])
        data = data[:start] + piece + data[stop:]
    return data


def mutate_json(value, rng):
    if rng.random() < 0.03:
        return rng.choice(JSON_VALUES)
    if isinstance(value, dict):
        return {key: mutate_json(each, rng) for key, each in value.items()}
    return [mutate_json(each, rng) for each in value * 2] if isinstance(value, list) else value


@pytest.mark.parametrize(
    "kind",
    ["csv", "data", "long.csv", "txt", "hgr", "json", "mtx", "npz", "parquet", "xlsx", *SEEDS],
)
def test_damaged_files(tmp_path, monkeypatch, kind):
    rng, seed, accepted = random.Random(kind), seed_file(tmp_path, kind), 0
    for round in range(ROUNDS):
        monkeypatch.setattr(lines, "SCANNED_BYTES", round % 2 * 2**22)
        data = mutate(seed, rng) if round else seed
        if kind == "json" and round % 2:
            data = json.dumps(mutate_json(json.loads(seed), rng))
        try:
            h = hw.read(put(tmp_path, f"t.{kind}", data))
            accepted += 1
            h.pins.by_edge.matrix().check_format(full_check=True)
            assert (len(h.vertices), len(h.edges)) == h.incidence.shape
            assert all(len(each) == h.n_pins for each in h.pin_attributes.values())
            if h.n_vertices + h.n_edges < 1000:
                hw.write(h, tmp_path / "back.json")
        except hw.FormatError:
            pass
    assert 0 < accepted < ROUNDS


@pytest.mark.parametrize("seed", [b"vertex,label,x\n0,a,1\n2,b,1\n", b"a\nb\n\nc\n", b"0 a\n1 b\n"])
def test_damaged_labels(tmp_path, seed):
    rng, edges, accepted = random.Random(0), put(tmp_path, "e.txt", "0,1\n1,2\n"), 0
    for _ in range(ROUNDS):
        try:
            data = Dataset.load(edges, {"known": put(tmp_path, "l.txt", mutate(seed, rng))})
        except hw.FormatError:
            continue
        accepted += 1
        assert np.shape(data.labels["known"]) == (data.hypergraph.n_vertices,)
    assert accepted
