"""Matrix Market files of an incidence matrix, or of a graph's adjacency matrix."""

import io
import re
from dataclasses import replace
from typing import IO, Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.errors import FormatError
from hyperweft.basics.threads import in_parallel
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.files import FilePath, parsing, read_text
from hyperweft.io.grid import line_runs
from hyperweft.io.losses import losses
from hyperweft.io.matrices import check_shape, hypergraph_of_matrix, matrix_of_hypergraph
from hyperweft.io.options import ReadOptions
from hyperweft.tables.text import matches

OURS = " rows are vertices, columns are edges"
BANNER = re.compile(r"(%.*\n)*")
REAL = r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:nan|inf(inity)?))"


def read_matrix_market(path: FilePath, options: ReadOptions) -> Hypergraph:
    from scipy.io import mminfo, mmread

    # SciPy's parser reads past the end of a last line that has no line feed.
    text = f"{read_text(path, swell=3).strip()}\n"
    body = BANNER.match(text).end()  # type: ignore[union-attr]
    if text.find("d", body) >= 0 or text.find("D", body) >= 0:  # Fortran's exponents.
        text = re.sub(r"(?<=[\d.])[dD](?=[-+]?\d)", "e", text)
    data = text.encode()
    with parsing(path, "Matrix Market"):
        *shape, entries, layout, field, symmetry = mminfo(io.BytesIO(data))
        check_shape(path, shape, len(data))
        if entries > 2 * len(data):
            raise FormatError(path, f"it declares {entries:,} entries, but is too short for them")
        if symmetry != "general" and shape[0] != shape[1]:
            raise FormatError(path, f"a {symmetry} matrix must be square")
        if layout == "array" and not entries:
            raise FormatError(path, "the matrix is empty")
        _check_numbers(path, text, r"[-+]?\d+(\.0*)?" if field == "integer" else REAL)
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    # An entry of a pattern that is listed twice is still no weight.
    if (layout, field) == ("coordinate", "pattern"):
        matrix = sp.csc_array((matrix.data.astype(bool), matrix.coords), matrix.shape)
    is_square = shape[0] == shape[1]
    if options.shape == "pairs" and not is_square:
        raise FormatError(path, "the matrix of a graph must be square")
    if is_square and options.shape != "baskets" and OURS not in text[:200]:
        matrix = sp.csr_array(matrix)
        if symmetry != "general" or not (matrix != matrix.T).nnz:
            return _graph(path, sp.triu(matrix, 1, "coo"), "symmetric ")
        if options.shape == "pairs":
            return _graph(path, sp.coo_array(matrix), "")
        note = "Read the columns as edges. If the matrix is that of a graph, say --shape pairs."
        h = hypergraph_of_matrix(path, matrix)
        return replace(h, notes=(*h.notes, note))
    return hypergraph_of_matrix(path, matrix)


def _check_numbers(path: FilePath, text: str, number: str) -> None:
    """SciPy reads as much of a word as makes a number: 2,5 as 2, and 1e3 among integers as 1."""
    line = rf"[ \t]*(%.*|({number}[ \t]+)*({number})?)"

    def is_sound(run: slice) -> bool:
        return matches(from_strings([text[run]]), rf"^({line}\n)*$")[0]

    if not all(in_parallel(is_sound, line_runs(text))):
        lines = text.split("\n")
        wrong = matches(from_strings(lines), f"^{line}$").argmin()
        cause = f"{lines[wrong][:40]!r} does not hold numbers of the declared kind"
        advice = "put spaces between numbers, and write decimals with a point"
        raise FormatError(path, f"{cause}; {advice}", int(wrong) + 1)


def _graph(path: FilePath, links: Any, kind: str) -> Hypergraph:
    """Each entry off the diagonal joins its row and its column."""
    if links.dtype.kind == "c":
        raise FormatError(path, "the entries must be real numbers, not complex")
    kept = (links.row != links.col) & (links.data != 0)
    ends, weights = np.column_stack([links.row, links.col])[kept], links.data[kept].astype(float)
    notes = [f"Read the {kind}matrix as a graph; with --shape baskets, its columns are edges."]
    if len(weights) and (weights < 0).all():  # As in a Laplacian, or the stiffness of a mesh.
        weights = -weights
        notes.append("Every entry off the diagonal is negative, so their sizes are the weights.")
    h = Hypergraph.from_edges(
        ends, None if (weights == 1).all() else weights, range(links.shape[0])
    )
    return replace(h, notes=tuple(notes))


def write_matrix_market(hypergraph: Hypergraph, stream: IO[bytes]) -> list[str]:
    from scipy.io import mmwrite

    lost = losses(hypergraph, "edge weights", "pin weights", "empty edges")
    if (hypergraph.weights[hypergraph.edge_sizes == 0] != 1).any():
        lost.append("the weights of empty edges")
    matrix, text = matrix_of_hypergraph(hypergraph), io.BytesIO()
    field = "pattern" if (matrix.data == 1).all() else "real"
    mmwrite(text, matrix, OURS, field, symmetry="general")
    stream.write(text.getbuffer())
    return lost
