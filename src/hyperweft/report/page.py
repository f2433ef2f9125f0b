"""One self-contained HTML page about a result, for a reader who has never heard of a hypergraph."""

import io
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import jinja2
import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from hyperweft import __version__
from hyperweft.basics.checks import counted
from hyperweft.core.results import Embedding
from hyperweft.core.results.ranking import Ranking
from hyperweft.io.files import FilePath, replacing
from hyperweft.metrics.profiles import traits
from hyperweft.report import network, rows, words
from hyperweft.report.embedding import ends
from hyperweft.report.groups import Groups, Reportable
from hyperweft.report.maps import draw_map
from hyperweft.report.profile import page_lines
from hyperweft.report.subject import Subject
from hyperweft.report.trust import confidence_bands, trust_in
from hyperweft.tables.hypergraph import SUMMARIES

# With these limits, and one on the length of any text, a page stays small whatever the data.
LISTED_GROUPS = 100
PROFILE_WIDTH = 12
SHOWN_AXES = 4
SHOWN_TRAITS = 4


def write_report(
    result: Reportable,
    path: FilePath,
    table: Any = None,
    *,
    title: str | None = None,
    show: Iterable[Any] = (),
    describe: Iterable[Any] = (),
) -> None:
    """Write one HTML page about a result of `cluster`, `label`, `embed`, `rank` or `recover`.

    Args:
        table: The table that the result is of, so that doubtful rows are shown with their cells.
            A pandas frame may be in any order: its index says which row is which.
        title: What to call the data.
        show: Columns to show with those rows although they were left out, as names and ids are.
        describe: Columns of `table` to profile although they were not learned from.

    Example:
        >>> h = hw.Hypergraph.from_edges([[0, 1, 2], [2, 3], [3, 4, 5]])
        >>> hw.write_report(hw.cluster(h, 2, "spectral"), "clusters.html")
    """
    page = render(Subject.of(result, table, show, describe), title)
    with replacing(path) as stream:
        stream.write(page)


def render(subject: Subject, title: str | None = None, command: str | None = None) -> bytes:
    result, groups = subject.result, subject.groups
    # A table compares the groups that have a colour, a few at a time.
    compared = groups.coloured if len(groups.names) > 1 else []
    parts = np.array_split(compared, max(-(-len(compared) // PROFILE_WIDTH), 1))
    is_network = subject.hypergraph is not None and not subject.is_table and bool(compared)
    is_network &= not isinstance(result, Ranking)
    listed = groups.largest(LISTED_GROUPS) if compared else []
    axes = result.coordinates.shape[1] if isinstance(result, Embedding) else 0
    page = (
        _templates()
        .get_template("page.html")
        .render(
            subject=subject,
            result=result,
            groups=groups,
            kind=type(result).__name__,
            answers=getattr(result, "kind", None),
            thing=subject.thing,
            version=__version__,
            title=title,
            command=command,
            trust=(trust := trust_in(subject)),
            bands=confidence_bands(groups) if trust.is_usable else [],
            map=None if isinstance(result, Ranking) else _map(subject),
            axes=[_cards(subject, ends(result, axis), [0, 1]) for axis in range(axes)[:SHOWN_AXES]],  # type: ignore[arg-type]
            cards=_cards(subject, groups, listed) if subject.is_table else [],
            profiles=[
                (part, page_lines(subject, part))
                for part in map(np.ndarray.tolist, parts)
                if part and subject.profile
            ],
            communities=network.communities(subject, listed) if is_network else [],
            ties=network.tie_matrix(subject, compared) if is_network else None,
            levels=network.levels(subject),
            suspects=rows.suspects(subject),
            doubtful=rows.doubtful(subject) if trust.is_usable else None,
            ranked=rows.ranked(subject),
            columns=_columns(subject),
            notes=[note for note in result.notes if not note.startswith((*SUMMARIES.values(),))],
        )
    )
    return page.encode(errors="backslashreplace")


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hyperweft.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=words.percent,
        amount=words.amount,
        short=words.shortened,
        column_title=words.column_title,
        counted=counted,
        figure="{:,}".format,
    )
    return environment


def _map(subject: Subject) -> dict[str, Any]:
    """The picture, and its text with places as shares of its width and height."""
    with style.context(["default", {"svg.hashsalt": "hyperweft"}]):
        figure, svg = Figure((6.4, 4.6)), io.BytesIO()
        ax = figure.add_axes((0, 0, 1, 1))
        drawn = draw_map(ax, subject.result, subject.groups, subject.ids)
        if drawn.kind == "grid":
            figure.set_figheight(6.4 * ax.get_data_ratio())
        ax.set_axis_off()
        blank = {"Date": None, "Creator": None}
        figure.savefig(svg, format="svg", metadata=blank, transparent=True)
    tags = [(*ax.transLimits.transform(tag[:2]), *tag[2:]) for tag in drawn.tags]
    return {**drawn._asdict(), "tags": tags, "svg": b64encode(svg.getvalue()).decode()}


def _cards(subject: Subject, groups: Groups, codes: list[int]) -> list[dict[str, Any]]:
    """The telling values of some groups of a table's rows."""
    hypergraph, used = subject.hypergraph, [code for code in codes if groups.sizes[code]]
    found: list[Any] = [[]] * len(used)
    if hypergraph is not None and subject.is_table and used:
        if groups.members is None:
            places = np.full(len(groups.names) + 1, -1)
            places[used] = range(len(used))
            found = traits(hypergraph, places[groups.codes], SHOWN_TRAITS)
        else:
            used = used[: len(groups.coloured)]
            found = [traits(hypergraph, groups.members[:, c] - 1, SHOWN_TRAITS)[0] for c in used]
    numbers = (
        {c.name: c for c in subject.profile if c.quartiles is not None}
        if groups is subject.groups
        else {}
    )

    def median(name: Any, code: int) -> Any:
        column: Any = numbers.get(name)
        return column and column.natural(column.quartiles[1, code])

    return [
        {
            "code": code,
            "name": groups.names[code],
            "size": groups.sizes[code],
            "traits": [(*edge, *shares, median(edge.column, code)) for edge, *shares in own],
        }
        for code, own in zip(used, found, strict=True)
    ]


def _columns(subject: Subject) -> list[tuple[Any, str, float | None]]:
    """Each column's name, how it was read and its importance; the most important first."""
    importance = getattr(subject.result, "importance", {})
    columns = subject.table.encoder.without_neighbours().columns if subject.table else ()
    found = [(each.name, each.reading, importance.get(each.name)) for each in columns]
    return sorted(found, key=lambda each: -(each[2] or 0))
