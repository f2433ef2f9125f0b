"""Gene sets: on each line a name, a description and the members, parted by tabs."""

import numpy as np

from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.files import FilePath, read_text
from hyperweft.io.table import free_name


def read_gmt(path: FilePath) -> Hypergraph:
    sets: dict[str, list[str]] = {}
    descriptions = []
    for number, line in enumerate(read_text(path, swell=8).split("\n"), 1):
        if line.strip():
            name, *cells = (cell.strip() for cell in line.split("\t"))
            if not cells:
                cause = "a gene set is a name, a description and its members, parted by tabs"
                raise FormatError(path, cause, number)
            sets[free_name(name, sets)] = [gene for gene in cells[1:] if gene]
            descriptions.append(cells[0])
    if not sets:
        raise FormatError(path, "the file is empty")
    return Hypergraph.from_edges(sets).with_attributes(
        "edge", description=np.array(descriptions, object)
    )
