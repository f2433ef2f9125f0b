"""One self-contained HTML page about a result, for a reader who has never heard of a hypergraph."""

import io
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import jinja2
import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from hyperweft import __version__
from hyperweft.basics.checks import counted, is_missing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import TableEdge
from hyperweft.core.ids import as_ids, locate
from hyperweft.core.matching import rows_meant
from hyperweft.core.results import Embedding, Labelling
from hyperweft.core.results.recovery import Recovery
from hyperweft.io.files import FilePath, replacing
from hyperweft.metrics.profiles import traits
from hyperweft.report.groups import Groups, Reportable, amount, colour, shortened
from hyperweft.report.maps import draw_map
from hyperweft.report.trust import SURE, confidence_bands, percent, trust_in
from hyperweft.tables.frames import columns_of, find_column
from hyperweft.tables.hypergraph import SUMMARIES, column_ids
from hyperweft.tables.prose import EMAIL

# With these limits, and one on the length of any text, a page stays small whatever the data.
SHOWN_GROUPS = 100
SHOWN_TAGS = 24
SHOWN_AXES = 4
SHOWN_ROWS = 15
SHOWN_CELLS = 8
SHOWN_HUBS = 5
# The share of the vertices that make up each end of an axis.
END = 0.2


def write_report(
    result: Reportable,
    path: FilePath,
    table: Any = None,
    *,
    title: str | None = None,
    show: Iterable[Any] = (),
) -> None:
    """Write a self-contained HTML page about a result of `cluster`, `label`, `embed` or `recover`.

    Args:
        table: The table that the result is of, so that doubtful rows are shown with their cells.
            A pandas frame may be in any order: its index says which row is which.
        title: What to call the data.
        show: Columns to show although they were left out, as names and ids are.

    Example:
        >>> h = hw.Hypergraph.from_edges([[0, 1, 2], [2, 3], [3, 4, 5]])
        >>> hw.write_report(hw.cluster(h, 2, "spectral"), "clusters.html")
    """
    page = render(result, table, title=title, show=[show] if isinstance(show, str) else show)
    with replacing(path) as stream:
        stream.write(page)


def render(
    result: Reportable,
    table: Any = None,
    *,
    title: str | None = None,
    command: str | None = None,
    numbers: np.ndarray | None = None,
    show: Iterable[Any] = (),
    scores: Mapping[str, float] | None = None,
) -> bytes:
    """The page. `numbers` of rows stand in place of the ids; `scores` are against a truth."""
    if not isinstance(result, Reportable):
        raise InputError("a report is of a result of cluster, label, embed or recover")
    if result.data is None:
        raise InputError("a report needs the data, which a result loses when it is pickled")
    numbered, ids = numbers is not None, result.vertices if numbers is None else numbers
    groups, reading = Groups.of(result), getattr(result.data, "table", None)
    is_table = table is not None or reading is not None or numbered
    thing, rows = "row" if is_table else "item", _Rows.of(result, ids, table, show)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hyperweft.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, short=shortened, counted=counted, colour=colour)
    page = environment.get_template("page.html").render(
        result=result,
        kind=type(result).__name__,
        answers=getattr(result, "kind", None),
        version=__version__,
        title=title,
        command=command,
        thing=thing,
        numbered=numbered,
        groups=groups,
        largest=groups.largest(SHOWN_GROUPS),
        map=_map(result, groups, ids),
        cards=_cards(result, groups, ids, is_table),
        trust=trust_in(result, groups, f"{thing}s", scores or {}),
        bands=confidence_bands(groups),
        cells=list(rows.cells),
        doubtful=_doubtful(result, groups, rows),
        suspects=_suspects(result, rows),
        columns=_columns(result, reading),
        notes=[note for note in result.notes if not note.startswith((*SUMMARIES.values(),))],
    )
    return page.encode(errors="backslashreplace")


@dataclass(frozen=True)
class _Rows:
    ids: np.ndarray
    cells: Mapping[Any, Any]
    places: np.ndarray

    @classmethod
    def of(cls, result: Reportable, ids: np.ndarray, table: Any, show: Iterable[Any]) -> Self:
        """With the columns asked for, and then the most important of those that were used."""
        if table is None:
            return cls(ids, {}, np.arange(len(ids)))
        cells, data = columns_of(table), result.data
        count, named = len(next(iter(cells.values()))), getattr(data, "has_ids", True)
        id = getattr(data, "id_column", None)
        if id is not None and id in cells:  # The rows are known by that, whatever their index.
            places = locate(column_ids(id, cells[id]), result.vertices)
        if id is None or id not in cells or (places < 0).any():
            places = rows_meant(table, count, result.vertices, "the table's cells", named=named)
        columns = data.table.columns if getattr(data, "table", None) else ()
        importance = getattr(result, "importance", {})
        present = [each for each in columns if each.values and each.name in cells]
        # Free text may say anything of anyone, so it is shown only if there is nothing else.
        used = [each.name for each in present if each.kind != "words"] or [c.name for c in present]
        used.sort(key=lambda name: -importance.get(name, 0))
        names = dict.fromkeys([*(find_column(cells, name) for name in show), *used[:SHOWN_CELLS]])
        return cls(ids, {name: cells[name] for name in names}, places)

    def describe(self, position: int, **verdict: Any) -> dict[str, Any]:
        values = (_cell(column, self.places[position]) for column in self.cells.values())
        return {"id": self.ids[position], "cells": list(values), **verdict}


def _cell(column: Any, position: int) -> str:
    value = getattr(column, "iloc", column)[position]
    value = value.as_py() if hasattr(value, "as_py") else value
    if isinstance(value, float | np.floating):
        return "" if is_missing(value) else f"{value:.7g}"
    if np.ndim(value) == 0 and is_missing(value):
        return ""
    return re.sub(EMAIL, "(e-mail address)", str(value)[:200])


def _map(result: Reportable, groups: Groups, ids: np.ndarray) -> dict[str, Any]:
    """The picture, and its text with places as shares of its width and height."""
    with style.context(["default", {"svg.hashsalt": "hyperweft"}]):
        figure, svg = Figure((6.4, 4.6)), io.BytesIO()
        ax = figure.add_axes((0, 0, 1, 1))
        drawn = draw_map(ax, result, groups, ids)
        if drawn.kind == "grid":
            figure.set_figheight(6.4 * ax.get_data_ratio())
        ax.set_axis_off()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    tags = [(*ax.transLimits.transform(tag[:2]), *tag[2:]) for tag in drawn.tags]
    return {**drawn._asdict(), "tags": tags, "svg": b64encode(svg.getvalue()).decode()}


def _cards(result: Reportable, groups: Groups, ids: np.ndarray, is_table: bool) -> list[Any]:
    """What sets apart each group or, for an embedding, each end of an axis."""
    if isinstance(result, Recovery):
        return []
    if groups.members is not None:
        cards = []
        for code in groups.largest(SHOWN_TAGS):
            own = Groups([groups.names[code]], groups.members[:, code] - 1)
            cards.append(_profiles(result.data, own, ids, is_table)[0] | {"code": code})
        return cards
    if not isinstance(result, Embedding):
        return _profiles(result.data, groups, ids, is_table)
    cards = []
    for axis, values in enumerate(result.coordinates.T[:SHOWN_AXES], 1):
        low, high = np.quantile(values, [END, 1 - END])
        below, above = (
            (values <= low, values >= high) if low < high else (values < low, values > low)
        )
        ends = Groups([f"Low x{axis}", f"High x{axis}"], np.select([below, above], [0, 1], -1))
        cards += sorted(_profiles(result.data, ends, ids, is_table), key=lambda c: c["code"])
    return cards


def _profiles(hypergraph: Any, groups: Groups, ids: np.ndarray, is_table: bool) -> list[Any]:
    """Telling edges where edges have names, and else the best-connected members."""
    shown = groups.largest(SHOWN_GROUPS)
    places = np.full(len(groups.names) + 1, -1)
    places[shown] = range(len(shown))
    codes = places[groups.codes]
    named = shown and hypergraph.edges.dtype.kind not in "iu"
    profiles = traits(hypergraph, codes, 4) if named else [[]] * len(shown)
    degrees, cards = None if is_table else hypergraph.memberships, []
    for place, (code, profile) in enumerate(zip(shown, profiles, strict=True)):
        hubs = []
        if degrees is not None:
            members = np.flatnonzero(codes == place)
            hubs = ids[members[np.argsort(-degrees[members], kind="stable")[:SHOWN_HUBS]]].tolist()
        telling = [(*(e if isinstance(e, TableEdge) else ("", e)), *rest) for e, *rest in profile]
        name, size = groups.names[code], groups.sizes[code]
        cards.append({"code": code, "name": name, "size": size, "traits": telling, "hubs": hubs})
    return cards


def _doubtful(result: Reportable, groups: Groups, rows: _Rows) -> list[dict[str, Any]]:
    """In these rows a label is a code with its name, or for numbers and tags only a text."""
    if isinstance(result, Labelling) and result.interval is not None:
        positions = np.flatnonzero(groups.judged)
        widths = np.ptp(result.interval[positions], axis=1)
        order = np.lexsort((-widths, ~result.unfamiliar[positions]))[:SHOWN_ROWS]
        return [
            rows.describe(
                at,
                own=_shown(result.labels[at], result),
                rival=None,
                chance=" to ".join(map(amount, result.interval[at])),
            )
            for at in positions[order]
        ]
    if groups.confidence is None:
        return []
    found, positions = [], np.flatnonzero(groups.judged & (groups.confidence < SURE))
    for at in positions[np.argsort(groups.confidence[positions], kind="stable")[:SHOWN_ROWS]]:
        code, rival = groups.codes[at], None
        own = code, groups.names[code]
        if isinstance(result, Labelling) and result.kind == "tags":
            own = _shown(result.labels[at], result)
        elif isinstance(result, Labelling) and len(groups.names) > 1:
            order = np.argsort(-result.scores[at], kind="stable")
            rival = _shown(groups.names[order[order != code][0]], result)
        found.append(rows.describe(at, own=own, rival=rival, chance=percent(groups.confidence[at])))
    return found


def _suspects(result: Reportable, rows: _Rows) -> list[dict[str, Any]]:
    if not isinstance(result, Labelling) or not (suspects := result.suspects[:SHOWN_ROWS]):
        return []
    positions = locate(result.vertices, as_ids([each.vertex for each in suspects]))
    return [
        rows.describe(
            at,
            own=_shown(given, result),
            rival=_shown(likely, result),
            chance=None if result.kind == "number" else percent(chance),
        )
        for at, (_, given, likely, chance) in zip(positions, suspects, strict=True)
    ]


def _shown(label: Any, result: Labelling) -> tuple[int | None, Any]:
    if result.kind == "category":
        return result.classes.tolist().index(label), label
    return None, amount(label) if result.kind == "number" else ", ".join(map(str, label)) or "none"


def _columns(result: Reportable, reading: Any) -> list[tuple[Any, str, float | None]]:
    """Each column's name, how it was read and its importance; the most important first."""
    importance = getattr(result, "importance", {})
    columns = [] if reading is None else [c for c in reading.columns if c.kind != "neighbours"]
    found = [(each.name, each.reading, importance.get(each.name)) for each in columns]
    return sorted(found, key=lambda each: -(each[2] or 0))
