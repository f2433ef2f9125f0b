"""What the lines of a text file are: the rows of a table, or groups. `roles` goes on from there.

In a table a value keeps to its column, and a row may hold it twice. In groups a member stands
anywhere in a line, and only once.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.delimited import CHARACTER_BYTES, lacks_a_title, table_in
from hyperweft.io.edge_list import DECLARATION, PADDING, groups_in, read_edge_list
from hyperweft.io.encoding import decode, encoding_of
from hyperweft.io.files import FilePath, read_bytes, read_text
from hyperweft.io.layout import SEPARATORS, Layout, find_layout, from_line, title_notes
from hyperweft.io.links import NUMBER
from hyperweft.io.options import ReadOptions
from hyperweft.io.roles import are_ends, is_receipt
from hyperweft.io.table import FileTable

TABLE_OPTIONS = ("header", "ignore", "id", "columns", "vertex", "edge", "weight")
HEAD_BYTES = 2**16
# In groups, over this share of the mentions of a member are away from its usual place, and under
# this share of the lines list one twice.
MIXED, TWICE = 0.15, 0.25
FEWEST_ROWS = 4
COMMENTS = re.compile(r"(?:(?:[#%]+(?: .*)?)?\n)*")
FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
LIST_TITLE = re.compile(r"(?i)(item|product|member|author|basket|transaction)\(?s?\)?")


@dataclass(frozen=True)
class Groups:
    """Groups start on this line. Each has `leading` cells, such as a date, before its members."""

    line: int
    leading: int = 0
    notes: tuple[str, ...] = ()


def read_delimited(path: FilePath, options: ReadOptions) -> FileTable | Hypergraph:
    """A file that is usually a table."""
    return delimited_shape(path, read_text(path, CHARACTER_BYTES), options)


def delimited_shape(
    path: FilePath, text: str, options: ReadOptions, marks: str = SEPARATORS
) -> FileTable | Hypergraph:
    layout = find_layout(path, text, options.header is not False, marks)
    if (groups := find_groups(layout, options)) is None:
        return table_in(path, text, layout, options.header)
    text = from_line(text, groups.line)
    h = groups_in(path, text, layout.separator, groups.leading, options.shape)
    return replace(h, notes=groups.notes + h.notes)


def read_data(path: FilePath, options: ReadOptions) -> FileTable | Hypergraph:
    """The layout of the UCI repository: no header, and perhaps only spaces between cells."""
    text = read_text(path, CHARACTER_BYTES)
    marks = SEPARATORS if any(mark in text for mark in SEPARATORS) else " "
    return delimited_shape(path, text, replace(options, header=bool(options.header)), marks)


def read_lines(path: FilePath, options: ReadOptions) -> FileTable | Hypergraph:
    """A file that is usually an edge list."""
    held = [read_bytes(path, swell=2)]  # Handed over, so that the bytes are freed once parsed.
    return _table_of_lines(path, held[0], options) or read_edge_list(
        path, held.pop(), options.shape
    )


def _table_of_lines(path: FilePath, data: bytes, options: ReadOptions) -> FileTable | None:
    is_named_so = options.format is not None and options.shape is None
    if options.shape != "baskets" and not is_named_so and DECLARATION.encode() not in data[:40]:
        encoding = encoding_of(path, [data])
        head = data[:HEAD_BYTES].decode(encoding, "ignore").replace("\0", "")
        layout = _layout_of_lines(path, re.sub("\r\n?", "\n", head), options)
        if layout and _is_table(layout, options):
            text = decode(path, data, encoding)
            layout = _layout_of_lines(path, text, options) or layout
            return table_in(path, text, layout, options.header)
    return None


def find_groups(layout: Layout, options: ReadOptions) -> Groups | None:
    """In a file that is usually a table, where the groups are; `None` if it is a table."""
    if options.shape == "table" or (options.shape is None and options.given(*TABLE_OPTIONS)):
        return None
    # Among groups, a line of one cell is no title, unless it stands apart.
    is_apart = layout.titles and layout.first.line > layout.titles[-1].next_line
    rows = layout.rows if is_apart else layout.titles + layout.rows
    remarks = list(takewhile(lambda row: row.cells[0].startswith("# "), rows[:-1]))
    notes = title_notes((layout.titles if is_apart else []) + remarks)
    rows = rows[len(remarks) :]
    first, *body = (_unpadded(row.cells) for row in rows)
    if options.shape == "pairs":
        is_titled = options.header if options.header is not None else _is_header(first, body)
        return (
            None if is_titled or options.given("weight") else Groups(rows[0].line, 0, tuple(notes))
        )

    if options.shape is None and _are_bare_links([first, *body]):
        return Groups(rows[0].line, 0, tuple(notes))
    leading = _leading_columns(body)
    members = [cells[leading:] for cells in body]
    is_numbered = (
        _is_numbered(first[leading:])
        and not _recurs(first[leading:], members)
        and not all(map(_is_number, chain(*members)))
    )
    is_listed = len(first) <= leading + 1 and bool(first) and bool(LIST_TITLE.fullmatch(first[-1]))
    is_titled = options.header if options.header is not None else is_numbered or is_listed
    if options.shape is None:
        is_ragged = _usual_share([len(row.cells) for row in rows[1:]]) < 0.75
        if len(body) < FEWEST_ROWS or not _look_like_groups(members, is_ragged):
            return None
        is_widest = len(first) >= max(map(len, body))
        if not is_titled and is_widest and _is_header(first, body):
            return None
        if _usual_share(list(map(len, body))) > 0.9 and (
            is_titled or leading or _has_numbers(body)
        ):
            return None
        names_rows = (
            leading and first[0] and not (is_receipt(first[0]) or LIST_TITLE.fullmatch(first[0]))
        )
        if is_titled and names_rows and not is_ragged:
            return None
    if is_titled:
        notes.append(f"Skipped line {rows[0].line} as a header.")
    return Groups(rows[0].next_line if is_titled else rows[0].line, leading, tuple(notes))


def _layout_of_lines(path: FilePath, text: str, options: ReadOptions) -> Layout | None:
    text = from_line(text, COMMENTS.match(text)[0].count("\n") + 1)  # type: ignore[index]
    if not re.search(r"[^\s,;|\"]", text[:HEAD_BYTES]):
        return None
    return find_layout(path, text, options.header is not False, f"{SEPARATORS} ")


def _is_table(layout: Layout, options: ReadOptions) -> bool:
    """Whether a file that is usually an edge list has a header, over links or over columns."""
    if options.shape == "table" or options.given(*TABLE_OPTIONS):
        return True
    first, *body = (row.cells for row in layout.rows)
    body = body[:-1] if len(body) > 20 else body  # The last may have been cut.
    if (
        layout.width < 2
        or len(layout.titles) > len(body)
        or not body
        or _usual_share(list(map(len, body))) < 0.9
    ):
        return False
    if lacks_a_title(layout):
        body = [cells[1:] for cells in body]
    elif len(first) > layout.width or any(any(cells[len(first) :]) for cells in body):
        return False
    if any(map(are_ends, first, first[1:3])) and not _recurs(first, body):
        return True
    if options.shape == "pairs":
        return _is_header(first, body)
    measured = sum(any(map(_is_fraction, column)) for column in zip(*body, strict=False))
    if not _is_header(first, body):
        return measured > 1 and not _look_like_groups(body, False) and layout.width - measured != 2
    return measured > 0 or (len(body) > FEWEST_ROWS and not _look_like_groups(body, False))


def _unpadded(cells: list[str]) -> list[str]:
    return cells[: len(cells) - len(list(takewhile(PADDING.__contains__, reversed(cells))))]


def _look_like_groups(rows: list[list[str]], is_ragged: bool) -> bool:
    several = [cells for cells in rows if len(cells) > 1]
    if not several or sum(len(set(cells)) < len(cells) for cells in several) > TWICE * len(several):
        return False
    if sum("" in cells or any(map(_is_fraction, cells)) for cells in rows) > 0.05 * len(rows):
        return False
    places: dict[str, Counter[int]] = defaultdict(Counter)
    for cells in rows:
        for place, cell in enumerate(cells):
            places[cell][place] += 1
    again = [each for each in places.values() if each.total() > 1]
    mentions = sum(each.total() for each in again)
    if is_ragged and mentions < 0.1 * sum(map(len, rows)):
        return True
    return mentions - sum(max(each.values()) for each in again) > MIXED * mentions


def _are_bare_links(rows: list[list[str]]) -> bool:
    """Whether lines with no header hold two names, and then numbers or dates."""
    if len(rows) <= FEWEST_ROWS or {len(cells) for cells in rows} not in ({3}, {4}):
        return False
    ends = [cells[:2] for cells in rows]
    are_figures = all(re.match(r"[-+.]?\d", cell) for cells in rows for cell in cells[2:])
    return are_figures and not _has_numbers(ends) and _look_like_groups(ends, False)


def _leading_columns(rows: list[list[str]]) -> int:
    """How many first columns have values that are seen nowhere else, while the others' are."""

    def shared(place: int) -> float:
        own = [cells[place] for cells in rows if len(cells) > place]
        others = {cell for cells in rows for cell in cells[place + 1 :]}
        return sum(cell in others for cell in own) / max(len(own), 1)

    if len(rows) < FEWEST_ROWS:
        return 0
    for count in range(3):
        if (share := shared(count)) > 0:
            return count if share > 0.3 and all(len(cells) >= count for cells in rows) else 0
    return 0


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """Whether words stand over numbers, or over values that come again, as they do not."""
    if _recurs(first, body) or sum(map(_is_number, first)) > len(first) / 2:
        return False
    if any(map(are_ends, first, first[1:3])):
        return True
    for title, *cells in zip(first, *(row for row in body if len(row) >= len(first)), strict=False):
        if title and not _is_number(title) and sum(map(_is_number, cells)) > 0.9 * len(cells) > 0:
            return True
    counts = Counter(chain(*body))
    return 2 * sum(count for count in counts.values() if count > 1) > counts.total()


def _recurs(first: list[str], body: list[list[str]]) -> bool:
    """A header may come again whole, and a title such as "other" may be an answer too."""
    is_common = 10 * body.count(first) > len(body) + 10
    seen = {cell for cells in body if is_common or cells != first for cell in cells}
    titles = [cell for cell in first if cell]
    return 4 * sum(cell in seen for cell in titles) > len(titles)


def _is_numbered(titles: list[str]) -> bool:
    """Item 1, Item 2, ...; or only 0, 1, ..."""
    parts = [re.fullmatch(r"(\D*)(\d+)", title) for title in titles]
    found = {(each[1], int(each[2]) - place) if each else None for place, each in enumerate(parts)}
    return len(titles) > 1 and len(found) == 1 and None not in found


def _usual_share(sizes: Sequence[int]) -> float:
    return max(Counter(sizes).values(), default=1) / max(len(sizes), 1)


def _has_numbers(rows: list[list[str]]) -> bool:
    return any(_is_number(cells[-1]) for cells in rows if cells)


def _is_number(cell: str) -> bool:
    return bool(re.match(NUMBER, cell))


def _is_fraction(cell: str) -> bool:
    return bool(FRACTION.fullmatch(cell))
