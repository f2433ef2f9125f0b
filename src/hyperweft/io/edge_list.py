"""Edge lists: one edge a line, its members parted by tabs, semicolons, commas or spaces."""

import json
import re
from typing import IO, Any

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.construction import pins_of_members
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import as_ids, encode
from hyperweft.core.pins import Pattern, Pins
from hyperweft.io.encoding import decode
from hyperweft.io.files import FilePath, parsing, read_bytes
from hyperweft.io.ids import encode_ids, parse_ids_like, spell_ids, stray_id_notes
from hyperweft.io.lines import NUMBERS, Lines, scan_if_large, write_lines
from hyperweft.io.losses import filled_starts, losses
from hyperweft.tables.arrow import from_strings

# A first line for what the edges cannot say: the order of the vertices, and those in no edge.
DECLARATION = "# hyperweft 1 vertices "
WEIGHTED = re.compile(r"(\d+[\s,;]+)++(\d+\.\d+|\{.*\})")
WORD = re.compile(r"[^\W\d][^=.]*")
SAMPLE_LINES = 1_000


def read_edge_list(path: FilePath) -> Hypergraph:
    data = read_bytes(path, swell=2)
    if DECLARATION.encode() not in data[:40] and (scanned := scan_if_large(data)):
        starts, members, comments = scanned
        ids, positions = encode(members)
    else:
        text = decode(path, data)
        if text.startswith(DECLARATION):
            return _read_declared(path, text)
        lines = Lines.of(path, text)
        _refuse_lookalikes(lines)
        (starts, words), comments = lines.split(), lines.comments
        starts = starts[np.append(True, np.diff(starts) > 0)]
        ids, positions = encode_ids(words)
        if ids.dtype == object:
            _refuse_floats(path, ids.tolist())
    if not len(ids):
        raise FormatError(path, "there are no edges")
    notes = [f"Skipped {counted(comments, 'comment line')}."] if comments else []
    return Hypergraph(
        Pins(by_edge=Pattern.of_rows(starts, positions, len(ids))),
        ids if ids.dtype == object else ids.astype(np.int64),
        notes=(*notes, *stray_id_notes(ids)),
    )


def _read_declared(path: FilePath, text: str) -> Hypergraph:
    starts, words = Lines.of(path, text, "^#").split(",")
    with parsing(path, "an edge list that declares its vertices"):
        vertices = as_ids(json.loads(text.partition("\n")[0].removeprefix(DECLARATION)))
        return Hypergraph(*pins_of_members(starts, parse_ids_like(words, vertices), vertices))


def _refuse_lookalikes(lines: Lines) -> None:
    """A title or a weight would be taken for a member, and turn every id into text."""
    sample = lines.texts[:SAMPLE_LINES].to_pylist()
    worded = [i for i, line in enumerate(sample) if not re.match(NUMBERS, line)]
    if worded and all(WEIGHTED.fullmatch(sample[i]) for i in worded):
        cause = "this line seems to end in a weight, but an edge list holds only members"
        raise lines.error(worded[0], f"{cause}; give weights in a long table, hMETIS or HIF")
    above_numbers = worded and worded[-1] == len(worded) - 1 and len(sample) > 3 * len(worded)
    gaps = np.flatnonzero(np.diff(lines.numbers) > 1)
    set_apart = not lines.comments and len(gaps) == 1 and gaps[0] < min(3, (len(sample) - 3) / 3)
    if set_apart:  # An edge above a stray blank line has members that come again.
        own, *others = (set(re.findall(r"\w+", line)) for line in sample)
        set_apart = 2 * len(own & set().union(*others)) <= len(own)
    if above_numbers or (worded[:1] == [0] and (set_apart or sample[0].startswith("sep="))):
        cause = f"{sample[0][:40]!r} looks like a title or a header, not an edge"
        raise lines.error(0, f"{cause}; delete it, or start it with '# '")


def _refuse_floats(path: FilePath, ids: list[str]) -> None:
    """pandas writes 3 as 3.0 in a column that has gaps."""
    if twins := {each[:-2] for each in ids if each.endswith(".0")}.intersection(ids):
        twin = min(twins)
        raise FormatError(path, f"{twin} and {twin}.0 would be two vertices; write ids one way")


def write_edge_list(hypergraph: Hypergraph, stream: IO[bytes]) -> list[str]:
    lost = losses(hypergraph, "vertex ids")
    words, ids = spell_ids(hypergraph.vertices, "vertex"), hypergraph.vertices.tolist()
    if hypergraph.vertices.dtype == object:
        ids = [each if isinstance(each, int) else str(each) for each in ids]
        words = from_strings([_quote(each) for each in map(str, ids)])
    if not _edges_suffice(hypergraph, ids):
        stream.write(f"{DECLARATION}{json.dumps(ids, ensure_ascii=False)}\n".encode())
    write_lines(stream, filled_starts(hypergraph), words, hypergraph.pins.by_edge.indices, ",")
    return lost


def _quote(word: str) -> str:
    if "\n" in word:
        raise InputError(f"the vertex id {word!r} does not fit on one line; write HIF (.json)")
    return '"{}"'.format(word.replace('"', '""')) if re.search('^[#%]|[",;\t]', word) else word


def _edges_suffice(hypergraph: Hypergraph, ids: list[Any]) -> bool:
    """Whether the lines alone would be read back as these vertices."""
    if not ids or not np.bincount(hypergraph.pins.by_edge.indices, minlength=len(ids)).all():
        return False
    if hypergraph.vertices.dtype == object and not (
        hypergraph.edge_sizes.max() > 1 and all(WORD.fullmatch(str(each)) for each in ids)
    ):
        return False
    return ids == sorted(ids)
