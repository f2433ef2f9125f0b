"""Small files and hypergraphs for the tests of reading and writing."""

import numpy as np
from click.testing import CliRunner
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft.cli import main
from hyperweft.tables.table import EncodedTable

PETS = """\
name,colour,sound,kind
Rex,brown,bark,dog
Fido,brown,bark,
Zoë,black,bark,dog
Tom,grey,purr,cat
Kit,grey,purr,
Mia,black,purr,cat
"""


def put(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)


def members(h):
    """Each edge's vertex ids, in order."""
    return [h.vertices[h.pins.by_edge.row(edge)].tolist() for edge in range(h.n_edges)]


def structure(h):
    """All that the verbs see, but for ids."""
    of_pins = {"weight": np.ones(h.n_pins), **h.pin_attributes}
    return (
        h.incidence.shape,
        h.incidence.toarray().tolist(),
        h.weights.tolist(),
        {name: array.tolist() for name, array in of_pins.items()},
    )


NAMES = st.one_of(
    st.sampled_from(["007", "7", "NA", "=1+1", "'=x", "-a", "#tag", "a b", 'q"', "x;y", "1.5"]),
    st.text("ab1,;\t\"'# é=", min_size=1, max_size=4).map(str.strip).filter(bool),
)


@st.composite
def hypergraphs(draw, ids=NAMES, weighted=False, directed=False, least_size=1):
    vertices = draw(st.lists(ids, min_size=1, max_size=6, unique=True))
    group = st.lists(st.sampled_from(vertices), min_size=least_size, max_size=4)
    edges = draw(st.lists(st.tuples(group, group) if directed else group, min_size=1, max_size=5))
    weights = [draw(st.integers(1, 9)) for _ in edges] if weighted else None
    build = hw.Hypergraph.from_directed if directed else hw.Hypergraph.from_edges
    return build(edges, weights, sorted(vertices, key=str) if draw(st.booleans()) else vertices)


def placed(hypergraph, rows):
    """The incidence of new rows on the edges of a table."""
    return EncodedTable.of(rows, hypergraph.table.encoder).incidence()
