"""SciPy's .npz files of a sparse incidence matrix, with ids and edge weights beside it."""

import io
import json
from dataclasses import replace
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import distinct_ids
from hyperweft.core.records import portable_ids
from hyperweft.io.files import FilePath, check_room, parsing, read_bytes
from hyperweft.io.limits import open_archive
from hyperweft.io.losses import counts_from, losses
from hyperweft.io.matrices import check_shape, hypergraph_of_matrix

KIND = "a sparse matrix saved by SciPy"
# SciPy passes over the arrays that it does not know.
OURS = "hyperweft1_"


def read_npz(path: FilePath) -> Hypergraph:
    matrix, ours = load_npz(path)
    with parsing(path, KIND):
        h = hypergraph_of_matrix(path, matrix)
        if "weights" in ours:
            h = h.with_weights(ours["weights"])
        if "pin_weights" in ours:
            h = h.with_attributes("pin", weight=ours["pin_weights"].astype(float).ravel())
        if "vertices" in ours:
            h = replace(h, _vertices=distinct_ids(_ids(ours["vertices"]), "vertex", h.n_vertices))
        if "edges" in ours:
            h = replace(h, _edges=distinct_ids(_ids(ours["edges"]), "edge", h.n_edges))
    return h


def load_npz(path: FilePath) -> tuple[Any, dict[str, np.ndarray]]:
    """The matrix, with every index checked, and the arrays that `write_npz` put beside it."""
    data = read_bytes(path)
    with parsing(path, KIND):
        size = sum(member.file_size for member in open_archive(path, data).infolist())
    check_room(path, size)
    with parsing(path, KIND):
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        if "format" not in arrays:
            raise FormatError(path, "this holds no sparse matrix; use scipy.sparse.save_npz")
        check_shape(path, arrays["shape"], size)
        matrix = sp.load_npz(io.BytesIO(data))
        if hasattr(matrix, "indptr"):
            check_indices(path, matrix)
        return matrix, {key.removeprefix(OURS): arrays[key] for key in arrays if OURS in key}


def check_indices(path: FilePath, matrix: Any) -> None:
    """SciPy's kernels trust the indices of a compressed matrix."""
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise FormatError(path, "the matrix is malformed: its indptr descends")
    matrix.check_format(full_check=True)


def _ids(stored: np.ndarray) -> Any:
    return json.loads(stored.tobytes()) if stored.dtype == np.uint8 else stored


def write_npz(hypergraph: Hypergraph, stream: IO[bytes]) -> list[str]:
    h = hypergraph
    lost = losses(h, "edge weights", "pin weights", "empty edges", "vertex ids", "edge ids")
    ours: dict[str, Any] = {}
    for name, ids in (("vertices", h.vertices), ("edges", h.edges)):
        if ids.dtype == object:  # As JSON, since NumPy would pickle them.
            ours[name] = np.frombuffer(json.dumps(portable_ids(ids)).encode(), np.uint8)
        elif not counts_from(ids, 0):
            ours[name] = ids
    if (h.weights != 1).any():
        ours["weights"] = h.weights
    if "weight" in h.pin_attributes:
        ours["pin_weights"] = h.pin_attributes["weight"]
    matrix, packed = h.incidence, io.BytesIO()
    arrays = {name: getattr(matrix, name) for name in ("indices", "indptr", "data", "shape")}
    arrays |= {OURS + name: array for name, array in ours.items()}
    # As `np.savez_compressed`, whose level takes five times as long to save a fifteenth.
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in {"format": b"csr", "_is_array": True, **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
    stream.write(packed.getbuffer())
    return lost
