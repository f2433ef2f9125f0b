"""hMETIS: a header, a line for each edge with vertices counted from 1, then vertex weights."""

import re
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, to_numpy
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins
from hyperweft.io.encoding import decode
from hyperweft.io.files import FilePath, read_bytes
from hyperweft.io.limits import check_declared
from hyperweft.io.lines import Lines, scan_if_large, write_lines
from hyperweft.io.losses import counts_from, filled_starts, losses

COMMENT = "^[#%]"
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"


def read_hmetis(path: FilePath) -> Hypergraph:
    data = read_bytes(path, swell=3)
    scanned = None if b"," in data or b";" in data else scan_if_large(data)
    starts, values = scanned[:2] if scanned else _numbers(path, data)
    sizes = np.diff(starts)
    if not len(sizes):
        raise FormatError(path, "the file is empty")

    def error(line: int | np.integer, cause: str) -> FormatError:
        return Lines.of(path, decode(path, data), COMMENT).error(line, cause)

    header = [*values[: min(sizes[0], 4)].tolist(), 0]
    if sizes[0] not in (2, 3) or any(not 0 <= each < np.inf or each % 1 for each in header):
        raise error(0, "the header must be: the number of edges, of vertices, and perhaps a format")
    m, n, code = map(int, header[:3])
    if code not in (0, 1, 10, 11):
        raise error(0, f"the format must be 0, 1, 10 or 11, not {code}")
    check_declared(path, n, "vertices", len(data))
    due = m + n * (code >= 10)
    if len(sizes) - 1 != due:
        declared = counted(m, "edge") + (f" and {n:,} vertex weights" if code >= 10 else "")
        cause = f"the header declares {declared}, but {counted(len(sizes) - 1, 'line')} follow it"
        raise error(min(due + 1, len(sizes) - 1), cause)
    if (crowded := sizes[m + 1 :] != 1).any():
        raise error(m + 1 + crowded.argmax(), "a vertex weight is due here, alone on its line")

    members, firsts = values[starts[1] : starts[m + 1]], starts[1 : m + 2] - starts[1]
    weights = None
    if code % 2:
        weights, members = members[firsts[:-1]].astype(float), np.delete(members, firsts[:-1])
        firsts = firsts - np.arange(m + 1)
    wrong = (members < 1) | (members > n)
    if members.dtype == float:
        wrong |= members != np.floor(members)
    if wrong.any():
        line = np.searchsorted(firsts, wrong.argmax(), "right")
        vertex = members[wrong.argmax()]
        raise error(line, f"the header declares the vertices 1 to {n:,}, not {vertex:.15g}")
    pins = Pins(by_edge=Pattern.of_rows(firsts, members - 1, n))
    of_vertices = {"weight": values[starts[m + 1] :].astype(float)} if code >= 10 else {}
    return Hypergraph(pins, np.arange(1, n + 1), None, weights, of_vertices)


def _numbers(path: FilePath, data: bytes) -> tuple[np.ndarray, np.ndarray]:
    lines = Lines.of(path, re.sub('[\t"]', " ", decode(path, data)), COMMENT)
    starts, words = lines.split(" ")
    if not (good := to_numpy(pc.match_substring_regex(words, NUMBER))).all():
        line = np.searchsorted(starts, good.argmin(), "right") - 1
        raise lines.error(line, f"{words[good.argmin()].as_py()[:40]!r} is not a number")
    return starts, to_numpy(words.cast(pa.float64()))


def write_hmetis(hypergraph: Hypergraph, stream: IO[bytes]) -> list[str]:
    lost = losses(hypergraph, "edge weights", "vertex weights", "vertex ids")
    if not counts_from(hypergraph.vertices, 1):
        lost.insert(0, "the vertex ids (they are now 1, 2, ... in order)")
    n, starts = hypergraph.n_vertices, filled_starts(hypergraph)
    words, indices = np.arange(1, n + 1), hypergraph.pins.by_edge.indices
    weights = hypergraph.weights[hypergraph.edge_sizes > 0]
    of_vertices = hypergraph.vertex_attributes.get("weight")
    code = int((weights != 1).any()) + 10 * (of_vertices is not None)
    if code % 2:
        words = np.append(words, _whole(weights))
        indices = np.insert(indices, starts[:-1], n + np.arange(len(weights)))
        starts = starts + np.arange(len(starts))
    last = [] if of_vertices is None else _whole(of_vertices).tolist()
    stream.write(f"{len(weights)} {n}{f' {code}' if code else ''}\n".encode())
    write_lines(stream, starts, from_numpy(words), indices, " ")
    stream.write("".join(f"{weight}\n" for weight in last).encode())
    return lost


def _whole(weights: np.ndarray) -> np.ndarray:
    good = (np.abs(weights) < 2**53) & (weights == np.floor(weights))
    if not good.all():
        cause = f"hMETIS weights are whole numbers, unlike {weights[good.argmin()]:g}"
        raise InputError(f"{cause}; write HIF (.json), or drop them with --unweighted")
    return weights.astype(np.int64)
