"""Edge lists: one edge a line, its members parted by tabs, semicolons, commas or spaces."""

import json
import re
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.construction import pins_of_members
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import as_ids
from hyperweft.core.pins import Pattern, Pins
from hyperweft.io.encoding import decode
from hyperweft.io.files import FilePath, parsing
from hyperweft.io.formulas import restore
from hyperweft.io.grid import Grid, split_rows
from hyperweft.io.ids import case_notes, encode_ids, parse_ids_like, spell_ids, stray_id_notes
from hyperweft.io.lines import NUMBERS, Lines, scan_if_large, write_lines
from hyperweft.io.links import MOST_FIELDS, link_fields, read_links
from hyperweft.io.losses import filled_starts, losses
from hyperweft.io.roles import role_note
from hyperweft.io.table import FileTable
from hyperweft.tables.lists import likeliest_mark, split_lists

# A first line for what the edges cannot say: the order of the vertices, and those in no edge.
DECLARATION = "# hyperweft 1 vertices "
WEIGHTED = re.compile(r"([^\s,;.]+[\s,;]+){2,}+\d+\.\d+")
DECIMAL_COMMA = re.compile(r"(?m)^([^\s;,]+[ \t;]+[^\s;,]+[ \t;]+\d+),(?=\d+$)")
# What fills up the shorter lines of a rectangle.
PADDING = ("", "NA", "NaN", "nan")
WORD = re.compile(r"[^\W\d][^=.]*")
SAMPLE_LINES = 1_000


def read_edge_list(path: FilePath, data: bytes, shape: str | None) -> Hypergraph:
    # KONECT's first line says that these are pairs, and whether each side has ids of its own.
    konect = re.match(rb"% *(a?sym|bip) ", data) if shape != "baskets" else None
    shape, is_bipartite = "pairs" if konect else shape, konect and konect[1] == b"bip"
    if (
        not is_bipartite
        and DECLARATION.encode() not in data[:40]
        and (scanned := scan_if_large(data))
    ):
        del data
        starts, members, comments = scanned
        return _hypergraph(path, starts, from_numpy(members), shape, _comment_notes(comments))
    text = decode(path, data)
    del data
    if text.startswith(DECLARATION):
        return _read_declared(path, text)
    has_dicts = False
    if shape != "baskets":
        text, has_dicts = _plain_weights(text)
        shape = "pairs" if has_dicts else shape
    if is_bipartite:
        text = re.sub(
            r"(?m)^%.*|^(\d+)(\s+)(\d+)", lambda m: f"L{m[1]}{m[2]}R{m[3]}" if m[1] else "%", text
        )
    lines = Lines.of(path, text)
    del text
    _refuse_titles(lines)
    starts, words = lines.split()
    if has_dicts and (wide := np.diff(starts) != 3).any():
        raise lines.error(
            wide.argmax(), "a link has two ends; if names hold spaces, part them by tabs"
        )
    h = _hypergraph(path, starts, words, shape, _comment_notes(lines.comments))
    if shape is None and h.vertices.dtype == object and h.n_pins == len(words):
        _refuse_weights(lines)
    return h


def groups_in(
    path: FilePath, text: str, separator: str, leading: int, shape: str | None
) -> Hypergraph:
    """From a file that is usually a table. Each line has `leading` cells before its members."""
    grid = split_rows(path, text, separator)
    if grid.widths.max() == 1 and '"' in text:  # Each basket in a cell of its own.
        lists = split_lists(grid.cells, likeliest_mark(grid.cells))
        grid = Grid(to_numpy(lists.offsets), pc.utf8_trim_whitespace(lists.values), grid.lines)
    cells, widths = restore(grid.cells), grid.widths
    places = np.arange(len(cells)) - np.repeat(grid.starts[:-1], widths)
    is_padded = len(set(widths[grid.filled > 0].tolist())) == 1
    blanks = from_strings(list(PADDING) if is_padded else [""])
    kept = (places >= leading) & ~to_numpy(pc.is_in(cells, blanks))
    starts = np.append(0, kept.cumsum())[grid.starts]
    h = _hypergraph(path, starts, cells.filter(from_numpy(kept)), shape, [], True)
    if not leading:
        return h
    note = f"Took the first {counted(leading, 'cell')} of each line for no member."
    return replace(h, notes=(*h.notes, note))


def _hypergraph(
    path: FilePath,
    starts: np.ndarray,
    words: pa.Array,
    shape: str | None,
    notes: list[str],
    announce: bool = False,
) -> Hypergraph:
    starts = starts[np.append(True, np.diff(starts) > 0)]
    if not len(words):
        raise FormatError(path, "there are no edges")
    sizes = np.diff(starts)
    if shape == "pairs" and not 1 < sizes.min() == sizes.max():
        cause = f"its lines have from {sizes.min()} to {sizes.max()} fields"
        raise FormatError(path, f"{cause}, but pairs need two or more, and as many in each line")
    if shape != "baskets" and (links := _links(sizes, words, shape == "pairs")):
        h, note = (
            read_links(*links),
            f"{role_note(links[1])} If all are members, say --shape baskets.",
        )
        return replace(h, notes=(*notes, note, *h.notes))
    ids, positions = encode_ids(words)
    if ids.dtype == object:
        _refuse_floats(path, ids.tolist())
    if shape is None and not announce and len(sizes) >= 20 and sizes.min() == sizes.max() == 3:
        notes = [*notes, "Read each line as three members; if one is a weight, say --shape pairs."]
    if announce:
        notes = [*notes, "Read each line as a basket of members; --shape names another reading."]
        notes += case_notes(ids, "member")
    return Hypergraph(
        Pins(by_edge=Pattern.of_rows(starts, positions, len(ids))),
        ids if ids.dtype == object else ids.astype(np.int64),
        notes=(*notes, *stray_id_notes(ids)),
    )


def _links(
    sizes: np.ndarray, words: pa.Array, certain: bool
) -> tuple[FileTable, dict[str, str]] | None:
    """The fields and their roles, if each line is a link with more than its two ends."""
    if (
        (width := int(sizes[0])) < 3
        or (sizes != width).any()
        or (width > MOST_FIELDS and not certain)
    ):
        return None
    fields = [words.take(from_numpy(np.arange(i, len(words), width))) for i in range(width)]
    if (roles := link_fields(fields, certain)) is None:
        return None
    names = [f"field {number}" for number in range(1, width + 1)]
    return FileTable(dict(zip(names, fields, strict=True))), {r: names[i] for r, i in roles.items()}


def _plain_weights(text: str) -> tuple[str, bool]:
    """A decimal comma as a point, and NetworkX's attributes as a weight; whether it has those."""
    head = text[: 2**14]
    if re.search(r"(?m)^[^#%\n].*[ \t,;]\{.*\}$", head):
        weight = r"""['"]weight['"]: *(?:np\.\w+\()?([-+\w.]+)"""
        return re.sub(r"(?m)\{.*\} *$", "1", re.sub(rf"(?m)\{{.*?{weight}.*$", r"\1", text)), True
    if DECIMAL_COMMA.search(head) and not re.search(r"(?m)^[^#%\s;,]*,", head):
        text = DECIMAL_COMMA.sub(r"\1.", text)
    return text, False


def _comment_notes(count: int) -> list[str]:
    return [f"Skipped {counted(count, 'comment line')}."] if count else []


def _read_declared(path: FilePath, text: str) -> Hypergraph:
    starts, words = Lines.of(path, text, "^#").split(",")
    with parsing(path, "an edge list that declares its vertices"):
        vertices = as_ids(json.loads(text.partition("\n")[0].removeprefix(DECLARATION)))
        return Hypergraph(*pins_of_members(starts, parse_ids_like(words, vertices), vertices))


def _refuse_weights(lines: Lines) -> None:
    """A weight after the members would be taken for one, and turn every id into text."""
    sample = lines.texts[:SAMPLE_LINES].to_pylist()
    worded = [i for i, line in enumerate(sample) if not re.match(NUMBERS, line)]
    if worded and all(WEIGHTED.fullmatch(sample[i]) for i in worded):
        cause = "this line seems to end in a weight, which only pairs can have, and then all"
        raise lines.error(worded[0], f"{cause}; use a long table, or say --shape baskets")


def _refuse_titles(lines: Lines) -> None:
    sample = lines.texts[:SAMPLE_LINES].to_pylist()
    worded = [i for i, line in enumerate(sample) if not re.match(r'^[-\d\s,;".]*$', line)]
    above_numbers = worded and worded[-1] == len(worded) - 1 and len(sample) > 3 * len(worded)
    gaps = np.flatnonzero(np.diff(lines.numbers) > 1)
    set_apart = not lines.comments and len(gaps) == 1 and gaps[0] < min(3, (len(sample) - 3) / 3)
    if set_apart:  # An edge above a stray blank line has members that come again.
        own, *others = (set(re.findall(r"\w+", line)) for line in sample)
        set_apart = 2 * len(own & set().union(*others)) <= len(own)
    if above_numbers or (worded[:1] == [0] and (set_apart or sample[0].startswith("sep="))):
        cause = f"{sample[0][:40]!r} looks like a title or a header, not an edge"
        raise lines.error(0, f"{cause}; start it with '# ', or say --shape table")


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
    sizes = hypergraph.edge_sizes[hypergraph.edge_sizes > 0]
    if hypergraph.vertices.dtype == object:  # Lines of one length may pass for a table.
        return ids == sorted(ids) and (len(sizes) < 3 or len(set(sizes.tolist())) > 2)
    members = from_numpy(hypergraph.vertices[hypergraph.pins.by_edge.indices])
    return ids == sorted(ids) and _links(sizes, members, False) is None
