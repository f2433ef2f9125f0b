"""Observation files: on each line a signed number, then the members whose product it reports.

A line with one member is a hint. Cells are parted by spaces, tabs, commas or semicolons.
"""

import re
from dataclasses import replace
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy, whole
from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.ids import encode, locate
from hyperweft.core.observations import Observations, check_hints, refuse_check_matrix
from hyperweft.io.alist import read_alist
from hyperweft.io.files import FilePath, extension, read_text
from hyperweft.io.formats import naming
from hyperweft.io.ids import parse_ids, parse_ids_like
from hyperweft.io.labels import read_labels
from hyperweft.io.lines import Lines, write_lines
from hyperweft.tables.text import is_filled, matches

NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
SIGN = rf"^({NUMBER}|[-+])$"
# No observation starts with # or %, so these are comments whatever follows.
IGNORED = r'^"?[#%]|^[\s,;"]*$'
SPREADSHEET_ERROR = re.compile(r'(?m)^"?(#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!))')
ONLY_NUMBERS = r"^[-+\d.,;eE \t]*$"


def read_observations(path: FilePath, hints: FilePath | None = None) -> Observations:
    """Read observations, with more hints from a file of `vertex,hint` lines or one hint a line.

    Hints for the same vertex add up. An `.alist` file is a code: each check reports +1, and the
    number of hints tells its bits from its checks.

    Returns:
        The `Observations`, for `recover`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("parities.txt").write_text("+1 0 1 2\\n-1 1 2 3\\n")
        >>> hw.read_observations("parities.txt").signs.tolist()
        [1.0, -1.0]
    """
    found = _read_code(path, hints) if extension(path) == ".alist" else _read_lines(path)
    if hints is None:
        return found
    named, values = read_signed_labels(hints, found.vertices)
    with naming(hints):
        check_hints(values)
    ids, positions = encode(np.concatenate([found.vertices, named]))
    totals = np.bincount(positions, np.append(found.hints, values))
    return replace(found, vertices=ids, members=positions[found.members], hints=totals)


def _read_code(path: FilePath, hints: FilePath | None) -> Observations:
    code = read_alist(path)
    if hints is not None:
        file = read_labels(hints, code.vertices)
        count = int(np.flatnonzero(is_filled(file.labels)).max(initial=-1)) + 1
        if file.vertices is None and count > max(code.n_vertices, code.n_edges):
            raise FormatError(hints, f"it has {count:,} hints, for {code.n_vertices:,} bits")
        if file.vertices is None and count == len(file.labels) == code.n_edges:
            code = read_alist(path, count)
    return replace(Observations.of(code, np.ones(code.n_edges)), notes=code.notes)


def _read_lines(path: FilePath) -> Observations:
    text = read_text(path).replace("−", "-")
    if "#" in text and (error := SPREADSHEET_ERROR.search(text)):  # It would pass for a comment.
        raise FormatError(path, _not_a_sign(error[1]), text.count("\n", 0, error.start()) + 1)
    kept = Lines.of(path, text, IGNORED)
    lines, numbers = kept.texts, kept.numbers
    titles = _titles(path, lines[:1000].to_pylist(), numbers)
    notes = tuple(
        f"Skipped line {n} as a title: {t[:60]!r}." for n, t in zip(numbers, titles, strict=False)
    )
    lines, numbers = lines[len(titles) :], numbers[len(titles) :]

    starts, cells = _cells(path, lines, numbers)
    is_member, sizes = np.ones(len(cells), bool), np.diff(starts) - 1
    is_member[starts[:-1]] = False
    signs = _signed_numbers(path, cells.take(from_numpy(starts[:-1])), numbers)
    if not sizes.all():
        raise FormatError(
            path, "the signed number has no members after it", numbers[sizes.argmin()]
        )
    if _signs_come_last(signs, cells, starts):
        cause = "the signs seem to be in the last column, but each line must start with its sign"
        raise FormatError(path, f"{cause}; move that column to the front", numbers[0])
    mentions = parse_ids(cells.filter(from_numpy(is_member)))
    ids, members = encode(mentions)

    alone, pin_alone = sizes == 1, np.repeat(sizes == 1, sizes)
    own_hints = np.bincount(members[pin_alone], signs[alone], len(ids)).astype(float)
    with naming(path):
        check_hints(signs[alone])
        refuse_check_matrix(sizes, mentions, None)
        return Observations(
            ids, sizes[~alone], members[~pin_alone], signs[~alone], own_hints, notes
        )


def read_signed_labels(path: FilePath, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vertex ids, read like `ids`, and a signed number for each. An empty cell is 0."""
    file = read_labels(path, ids)
    cells = pc.replace_substring(whole(file.labels), "−", "-")
    if set(pc.unique(cells).to_pylist()) - {""} == {"0", "1"}:
        cause = "these look like bits, but 0 means that nothing is known"
        raise FormatError(path, f"{cause}; write +1 for a 0 bit and -1 for a 1 bit")
    filled = to_numpy(pc.binary_length(cells)) > 0
    values = _signed_numbers(path, pc.replace_substring_regex(cells, "^$", "0"), None)
    if file.vertices is None:
        named = np.arange(len(cells))
        if (strays := locate(named, ids) < 0).any():
            cause = f"it has a line for each of the vertices 0 to {len(cells) - 1:,}"
            raise FormatError(path, f"{cause}, but vertex {ids[strays].tolist()[0]!r} is observed")
        # Blank lines at the end add no vertices.
        kept = (named <= named[filled].max(initial=0)) | (locate(ids, named) >= 0)
        return named[kept], values[kept]

    named = parse_ids_like(whole(file.vertices), ids)
    distinct, positions = encode(named)
    if len(distinct) < len(named):
        twice = distinct.tolist()[np.bincount(positions).argmax()]
        raise FormatError(path, f"vertex {twice!r} is named twice; the vertex goes first on a line")
    if (locate(named, ids) < 0).all():
        raise FormatError(path, f"it names none of the observed vertices, {listing(ids, 3)}")
    if ids.dtype != object and named.dtype == object:
        word = str(next(vertex for vertex in named if isinstance(vertex, str)))
        cause = f"{word[:40]!r} is not a whole number, as the observed vertices are"
        raise FormatError(path, f"{cause}; the vertex goes first on a line")
    return named, values


def write_observations(observations: Observations, stream: IO[bytes]) -> None:
    """The edges and then the hints, with spaces between integer ids and tabs between others."""
    hinted = np.flatnonzero(observations.hints)
    signs = np.append(observations.signs, observations.hints[hinted])
    sizes = np.append(observations.sizes, np.ones(len(hinted), int))
    members, ids = np.append(observations.members, hinted), observations.vertices
    values, which = np.unique(signs, return_inverse=True)
    words = [f"{value:+}".removesuffix(".0") for value in values.tolist()]
    words += map(_quoted, map(str, ids.tolist())) if ids.dtype == object else map(str, ids.tolist())
    # An edge with no members says nothing, and could not be read back.
    which, sizes = which[sizes > 0], sizes[sizes > 0]
    cells = np.insert(members + len(values), np.cumsum(sizes) - sizes, which)
    separator = "\t" if ids.dtype == object else " "
    write_lines(stream, np.append(0, np.cumsum(sizes + 1)), from_strings(words), cells, separator)


def _quoted(word: str) -> str:
    if "\n" in word:
        raise InputError(f"the vertex id {word!r} does not fit on one line")
    return '"{}"'.format(word.replace('"', '""')) if re.search('["\t]', word) else word


def _titles(path: FilePath, sample: list[str], numbers: np.ndarray) -> list[str]:
    """The lines above the first observation, unless one may be an observation gone wrong."""
    if not sample:
        raise FormatError(path, "there are no observations")
    rows = [re.findall(r'[^\s,;"]+', line) for line in sample]
    count = next((i for i, row in enumerate(rows) if re.match(SIGN, row[0])), 0)
    known = set(chain.from_iterable(row[1:] for row in rows[count:]))
    for (first, *rest), number in zip(rows[:count], numbers, strict=False):
        if rest and all(cell.isdecimal() or cell in known for cell in rest):
            raise FormatError(path, _not_a_sign(first), number)
    worded = [not all(re.match(SIGN, cell) for cell in row) for row in rows[count:]]
    if len(worded) > 3 and worded[0] and not any(worded[1:]):
        cause = "looks like a title, since the lines below hold only numbers; start it with #"
        raise FormatError(path, f"{sample[count][:40]!r} {cause}", numbers[count])
    return sample[:count]


def _cells(path: FilePath, lines: pa.Array, numbers: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    """Where each line starts, and the cells of all, without the empty ones."""
    # A lone comma in the first of several cells is a decimal mark.
    lines = pc.replace_substring_regex(lines, r"^([-+]?\d*),(\d[^,\s;]*[\s;][^,]*)$", r"\1.\2")
    if not pc.all(pc.match_substring_regex(lines, ONLY_NUMBERS)).as_py():
        return Lines(path, lines, numbers).split()
    lines = pc.replace_substring(pc.replace_substring(lines, ",", " "), ";", " ")
    lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return to_numpy(lists.offsets), lists.values


def _signed_numbers(path: FilePath, cells: pa.Array, numbers: np.ndarray | None) -> np.ndarray:
    """A lone + or − is ±1."""
    valid = to_numpy(pc.match_substring_regex(cells, SIGN))
    if valid.all():
        spelled = pc.replace_substring_regex(
            pc.replace_substring(cells, ",", "."), "^([-+])$", r"\11"
        )
        values = to_numpy(pc.utf8_ltrim(spelled, "+").cast(pa.float64()))
        if (valid := np.isfinite(values)).all():
            return values
    culprit = cells[valid.argmin()].as_py()
    if numbers is not None:
        raise FormatError(path, _not_a_sign(culprit), numbers[valid.argmin()])
    lines = enumerate(read_text(path).split("\n"), 1)
    number = next((n for n, line in lines if line.rstrip(' \t,;"').endswith(culprit)), None)
    raise FormatError(path, f"{culprit[:40]!r} is not a signed number, such as +1 or -0.5", number)


def _signs_come_last(firsts: np.ndarray, cells: pa.Array, starts: np.ndarray) -> bool:
    """Whether the lines start with what look like ids, and end in signed numbers or in bits."""
    if firsts.min() < 0 or (firsts % 1).any() or len(np.unique(firsts)) < 3:
        return False
    lasts = cells.take(from_numpy(starts[1:] - 1))
    if not matches(lasts, SIGN).all():
        return False
    if 0 < matches(lasts, "^-").sum() == matches(cells, "^-").sum():
        return True
    return len(lasts) >= 20 and set(pc.unique(lasts).to_pylist()) == {"0", "1"}


def _not_a_sign(cell: str) -> str:
    return f"a line must start with a signed number, such as +1 or -0.5, not {cell[:40]!r}"
