"""What the rows of a table stand for: vertices, memberships or links."""

import re
import shlex
from collections.abc import Collection
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import name_words
from hyperweft.io.ids import encode_ids
from hyperweft.io.links import MOMENT, NUMBER, WHOLE, overlap
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable, filled_text
from hyperweft.tables.frames import find_column
from hyperweft.tables.kinds import named_as_code
from hyperweft.tables.text import matches

# A table with the first two of these columns, and no others, is our own long table.
STANDARD = ("vertex", "edge", "weight", "pin_weight", "direction")
# Titles, without words such as "id" and "name".
ENDS = re.compile(
    r"source target|from to|src (dst|dest|trg)|u v|i j|sender (recipient|receiver)"
    r"|origin dest(ination)?|citing cited|ego alter|follower follow(ee|ed)|bait prey"
    r"|(?P<stem>|vertex|user|person|gene|protein|author|actor|interactor) ?[1a] (?P=stem) ?[2b]"
)
WEIGHTS = re.compile(
    r".*\b(weights?|value|count|n|w|score|strength|freq(uency)?|rating|distance|cost|capacity|flow)"
)
OF_LINKS = re.compile(r"|type|label|key|kind|interaction|(time|date).*|year|directed|edge")
RECEIPTS = re.compile(
    r"order|invoice|basket|transaction|trans|txn|receipt|ticket|bill|cart|check|sale|trip"
    r"|paper|doi|publication|hyperedge|edge|playlist|recipe"
)
ITEMS = re.compile(r"product|item|sku|stock|article|barcode|author|vertex|track|ingredient")
OF_ITEMS = re.compile(r".*\b(quantity|qty|units?|amount|price|total|date|time|position)\b.*")
PADDING = re.compile(r"\b(id|no|nr|num|number|code|name|node|description|ref)s?\b")
SAMPLE_ROWS = 20_000
# Fewer different values are categories, and not the names of vertices.
FEWEST_NAMES = 10


def roles_in(
    table: FileTable, options: ReadOptions, held_out: Collection[str] = ()
) -> dict[str, str]:
    """The column for each role; none if the rows are vertices.

    The roles are the `STANDARD` ones for memberships, and `source`, `target` and `weight` for
    links. A table that could well be read in two ways is refused.
    """
    if options.shape != "pairs" and (named := _named_memberships(table, options)):
        return named
    ignored = [find_column(table.columns, name) for name in options.ignored]
    names = [n for n in table.columns if n not in (*table.row_names, *ignored, *held_out)]
    is_free = not options.given("shape", "id", "columns") and options.header is not False
    if len(names) > 1 and len(table) and (is_free or options.shape == "pairs"):
        sample = {name: table.columns[name][:SAMPLE_ROWS] for name in names}
        if found := _links(sample, options, bool(held_out)):
            return found
        if found := _memberships(sample, bool(held_out)):
            return found | {
                part: find_column(names, options.weight) for part in options.given("weight")
            }
    if options.shape == "pairs":
        raise InputError("pairs need two columns, for their ends")
    if options.weight is not None:
        raise InputError("--weight needs --vertex and --edge, or --shape pairs")
    return {}


def role_note(roles: dict[str, str]) -> str:
    """What the rows were taken for."""
    if "source" in roles:
        what = f"a link between {roles['source']!r} and {roles['target']!r}, with no direction"
    else:
        what = f"a membership of {roles['vertex']!r} in {roles['edge']!r}"
    weight = f", weighted by {roles['weight']!r}" if "weight" in roles else ""
    return f"Read each row as {what}{weight}."


def are_ends(one: str, other: str) -> bool:
    """Whether two titles name the ends of a link."""
    is_a_count = len(one) == 1 and one in "1aA"
    return not is_a_count and bool(ENDS.fullmatch(f"{_bare(one)} {_bare(other)}"))


def may_be_links(table: FileTable) -> bool:
    """For a table that was not taken for links: whether that is worth a word."""
    names = [name for name in table.columns if name not in table.row_names]
    if any(map(are_ends, names[:4], names[1:])):
        return True
    texts = [filled_text(table.columns[name][:SAMPLE_ROWS]) for name in names[:2]]
    is_narrow = 2 <= len(names) <= 3 and len(table) > 2 * FEWEST_NAMES
    return (
        is_narrow
        and all(matches(each, WHOLE).all() for each in texts)
        and _are_links(texts, False, True, True)
    )


def is_receipt(title: str) -> bool:
    return bool(RECEIPTS.fullmatch(_bare(title)))


def _bare(title: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=\d)", " ", name_words(title))
    words = re.sub(r"(?<=[a-z]{3})(id|no)$", r" \1", words)
    return " ".join(PADDING.sub("", words).split())


def _named_memberships(table: FileTable, options: ReadOptions) -> dict[str, str]:
    names = {name.casefold(): name for name in table.columns if name not in table.row_names}
    is_ours = {"vertex", "edge"} <= names.keys() <= set(STANDARD) and options.shape is None
    found = names if is_ours else {}
    if not (found or options.given("vertex", "edge")):
        return {}
    for part in options.given("vertex", "edge", "weight"):
        found[part] = find_column(table.columns, getattr(options, part))
    if not {"vertex", "edge"} <= found.keys():
        raise InputError("a table of memberships needs both --vertex and --edge")
    if len(set(found.values())) < len(found):
        raise InputError("--vertex, --edge and --weight must name different columns")
    return found


def _links(sample: dict[str, pa.Array], options: ReadOptions, has_labels: bool) -> dict[str, str]:
    names = list(sample)
    pairs = (pair[::step] for pair in pairwise(names[:6]) for step in (1, -1))
    titled = next((pair for pair in pairs if are_ends(*pair)), None)
    ends = titled or names[:2]
    rest = [name for name in names if name not in ends]
    unknown = [n for n in rest if not (WEIGHTS.fullmatch(_bare(n)) or OF_LINKS.fullmatch(_bare(n)))]
    if options.shape != "pairs":
        is_gephi = [_bare(name) for name in ends] == ["source", "target"]
        if has_labels or (len(unknown) > 1 and not is_gephi):
            return {}
        texts = [filled_text(sample[name]) for name in ends]
        if not _are_links(texts, titled is not None, not unknown):
            return {}
        # Beside a column of another kind, from and to may be years, and u and v the wind.
        if (
            unknown
            and not is_gephi
            and (_are_numbers(texts[0]) or not _are_numbers(sample[unknown[0]]))
        ):
            return {}
        if not titled and any(pc.is_in(from_strings(ends), t).true_count for t in texts):
            raise InputError("the first row looks like a link too; say --shape pairs --no-header")
    numbers = [n for n in rest if _are_numbers(sample[n]) and not OF_LINKS.fullmatch(_bare(n))]
    weights = [
        n for n in rest if _bare(n) == "weight" or (n in numbers and WEIGHTS.fullmatch(_bare(n)))
    ]
    if options.weight is not None:
        weights = [find_column(sample, options.weight)]
    elif (
        not weights
        and len(numbers) == 1
        and not matches(filled_text(sample[numbers[0]]), MOMENT).all()
    ):
        weights = numbers
    return dict(zip(("source", "target", "weight"), (*ends, *weights), strict=False))


def _are_links(
    texts: list[pa.Array], is_titled: bool, is_bare: bool, or_numbers: bool = False
) -> bool:
    """Whether two columns hold the names of the same many things, in pairs that mostly differ."""
    if any(_are_numbers(each) and not matches(each, WHOLE + r"|\.0$|^$").all() for each in texts):
        return False
    if any(matches(each[:100], r"^\d+[-/:]\d+[-/:]?\d").any() for each in texts):
        return False
    one, other = encode_ids(pa.concat_arrays(texts))[1].reshape(2, -1)
    differ = len(np.unique(one.astype(np.int64) << 32 | other)) / len(one)
    fewest = min(len(np.unique(one)), len(np.unique(other)))
    if is_titled:
        return overlap(one, other) > 0.1 or (is_bare and (fewest > 2 or differ == 1))
    are_names = (or_numbers or not any(map(_are_numbers, texts))) and fewest >= FEWEST_NAMES
    return are_names and overlap(one, other) > 0.3 and differ > 0.5 and np.mean(one == other) < 0.1


def _memberships(sample: dict[str, pa.Array], has_labels: bool) -> dict[str, str]:
    """The lines of receipts, if that is all that the table holds."""

    def variety(name: str) -> int:
        return len(pc.unique(filled_text(sample[name])))

    rows, titles = len(next(iter(sample.values()))), {name: _bare(name) for name in sample}
    edges = [name for name in sample if is_receipt(name) and 1 < variety(name) <= 0.9 * rows]
    items = [name for name, title in titles.items() if title and ITEMS.fullmatch(title)]
    items += [name for name in sample if name_words(name) == "description"]
    items = sorted(
        (name for name in items if 2 < variety(name) < rows), key=lambda n: _are_numbers(sample[n])
    )
    rest = [name for name, title in titles.items() if not OF_ITEMS.fullmatch(title)]
    if edges and items:
        edge, vertex = edges[0], items[0]
        if set(rest) <= {edge, *items}:
            return {"vertex": vertex, "edge": edge}
    else:  # Such as users and films: either could be the vertices.
        rest = [
            name
            for name in rest
            if not WEIGHTS.fullmatch(titles[name]) and not OF_LINKS.fullmatch(titles[name] or "-")
        ]
        if len(rest) != 2 or not all(2 * FEWEST_NAMES <= variety(n) <= 0.5 * rows for n in rest):
            return {}
        if any(_are_numbers(sample[name]) and not named_as_code(name) for name in rest):
            return {}
        edge, vertex = rest
    if has_labels:
        return {}
    raise InputError(
        f"its rows may be memberships, or the things to label; say --vertex {shlex.quote(vertex)} "
        f"--edge {shlex.quote(edge)} for a result for each {vertex!r}, or --shape table for one "
        "for each row"
    )


def _are_numbers(cells: pa.Array) -> bool:
    return bool(matches(filled_text(cells[:1000]), f"{NUMBER}|^$").all())
