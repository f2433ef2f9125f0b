"""Matrix Market files of an incidence matrix."""

import io
from typing import IO

from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.files import FilePath, parsing, read_text
from hyperweft.io.losses import losses
from hyperweft.io.matrices import check_shape, hypergraph_of_matrix, matrix_of_hypergraph


def read_matrix_market(path: FilePath) -> Hypergraph:
    from scipy.io import mminfo, mmread

    # SciPy's parser reads past the end of a last line that has no line feed.
    data = f"{read_text(path, swell=3).strip()}\n".encode()
    with parsing(path, "Matrix Market"):
        *shape, entries, layout, field, symmetry = mminfo(io.BytesIO(data))
        check_shape(path, shape, len(data))
        if entries > 2 * len(data):
            raise FormatError(path, f"it declares {entries:,} entries, but is too short for them")
        if symmetry != "general" and shape[0] != shape[1]:
            raise FormatError(path, f"a {symmetry} matrix must be square")
        if layout == "array" and not entries:
            raise FormatError(path, "the matrix is empty")
        # SciPy would read 2,5 as 2.
        comma = data.rfind(b",")
        if comma >= 0 and b"%" not in data[data.rfind(b"\n", 0, comma) + 1 : comma]:
            cause = "put spaces between numbers, and write decimals with a point"
            raise FormatError(path, cause, data.count(b"\n", 0, comma) + 1)
        matrix = mmread(io.BytesIO(data))
    # An entry of a pattern that is listed twice is still no weight.
    if (layout, field) == ("coordinate", "pattern"):
        matrix = matrix.tocsc().astype(bool)
    return hypergraph_of_matrix(path, matrix)


def write_matrix_market(hypergraph: Hypergraph, stream: IO[bytes]) -> list[str]:
    from scipy.io import mmwrite

    lost = losses(hypergraph, "edge weights", "pin weights", "empty edges")
    if (hypergraph.weights[hypergraph.edge_sizes == 0] != 1).any():
        lost.append("the weights of empty edges")
    matrix, text = matrix_of_hypergraph(hypergraph), io.BytesIO()
    field = "pattern" if (matrix.data == 1).all() else "real"
    mmwrite(text, matrix, " rows are vertices, columns are edges", field, symmetry="general")
    stream.write(text.getbuffer())
    return lost
