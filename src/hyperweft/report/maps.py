"""The picture of a result's vertices. Its text is kept apart, for a page to set in its own type."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from scipy.spatial.distance import cdist

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.observations import Observations
from hyperweft.core.results import Embedding
from hyperweft.core.results.recovery import Recovery
from hyperweft.report import layout
from hyperweft.report.groups import Groups, Reportable
from hyperweft.report.words import shortened, without_common_start

# The most vertices in each kind of picture, and the most pins in one that shows the edges.
LIMITS = {"edges": 50, "likeness": 1200, "coordinates": 5000, "grid": 4800}
DRAWN_PINS = 150
# These show on white and on black.
EDGE, BROKEN = "#7d8899", "#e0344a"
# The room that a tag needs on a phone, as shares of the map: for a letter, around them, in height.
LETTER, RIM, LINE = 0.021, 0.045, 0.088


class Tag(NamedTuple):
    """Text at a place in the data's coordinates. A vertex's name has no colour."""

    x: float
    y: float
    text: str
    colour: str | None = None


class Map(NamedTuple):
    """What was drawn: one of the kinds in `LIMITS`, with how many vertices."""

    kind: str
    shown: int
    tags: list[Tag]
    marks_known: bool = False


def draw_map(ax: Axes, result: Reportable, groups: Groups, ids: np.ndarray) -> Map:
    """A small hypergraph with its edges, or else whichever map suits the result."""
    rng, small = np.random.default_rng(0), _small_hypergraph(result.data)
    if small is None and isinstance(result, Recovery):
        return _grid(ax, groups)
    kind = "likeness" if small is None else "edges"
    kind = "coordinates" if isinstance(result, Embedding) else kind
    # Dots of many small groups would all be grey, and each too rare to have a neighbour.
    is_shown = np.isin(groups.codes, [-1, *groups.coloured]) | (kind != "likeness")
    chosen = np.flatnonzero(is_shown)[layout.sample(groups.codes[is_shown], LIMITS[kind], rng)]
    if isinstance(result, Embedding):
        places = result.coordinates[:, :2]
        if places.shape[1] == 1:  # Spread out by rank, or the dots would hide each other.
            places = np.column_stack([places, places[:, 0].argsort().argsort() + 1])
        if small is not None:
            members = small.incidence.T
            _edges(ax, small, places, members @ places / small.edge_sizes.clip(min=1)[:, None])
        places = places[chosen]
    elif small is not None:
        places, hubs = np.split(layout.by_distance(small, rng), [len(ids)])
        _edges(ax, small, places, hubs, _broken(result))
        places = places[chosen]
    else:
        slots = np.full(len(groups.names) + 1, -1)
        slots[groups.coloured] = range(len(groups.coloured))
        places = layout.by_likeness(result.data, slots[groups.codes], chosen, rng)

    marks_known = _dots(ax, places, groups, chosen)
    ax.margins(0.06 if small is None else 0.09)
    if small is not None:
        tags = [Tag(x, y, shortened(ids[v], 14)) for v, (x, y) in zip(chosen, places, strict=True)]
        return Map("edges", len(chosen), _apart(tags, places), marks_known)
    tags = _group_tags(ax, places, groups, groups.codes[chosen]) if groups.names[1:] else []
    return Map(kind, len(chosen), tags, marks_known)


def _small_hypergraph(data: Any) -> Hypergraph | None:
    if data is None or len(data.vertices) > LIMITS["edges"]:
        return None
    if isinstance(data, Observations):
        if not 0 < len(data.members) <= DRAWN_PINS:
            return None
        edges = np.split(data.members, data.sizes.cumsum()[:-1])
        return Hypergraph.from_edges(edges, vertices=range(len(data.vertices)))
    small = max(data.n_pins, data.n_edges) <= DRAWN_PINS and data.pins.backend is None
    return data if small else None


def _broken(result: Reportable) -> np.ndarray | None:
    """Which observations the recovered labels contradict."""
    if not isinstance(result, Recovery):
        return None
    edges = np.split(result.labels[result.data.members], result.data.sizes.cumsum()[:-1])
    return np.array([labels.prod() for labels in edges]) * result.data.signs < 0


def _edges(
    ax: Axes, small: Hypergraph, places: np.ndarray, hubs: np.ndarray, broken: Any = None
) -> None:
    """Spokes from a hub: unlike an outline, they cannot take in a vertex that is no member."""
    pins = small.incidence.tocoo()
    colours: Any = np.where(np.zeros(len(hubs)) if broken is None else broken, BROKEN, EDGE)
    spokes = list(np.stack([places[pins.row], hubs[pins.col]], axis=1))
    ax.add_collection(LineCollection(spokes, colors=colours[pins.col], linewidths=1.1, alpha=0.55))
    ax.scatter(hubs[:, 0], hubs[:, 1], 24, colours, marker="s", linewidths=0, zorder=2)


def _dots(ax: Axes, places: np.ndarray, groups: Groups, chosen: np.ndarray) -> bool:
    """Doubtful vertices are hollow. Known ones are diamonds if they are few, which is returned."""
    size = float(np.clip(1100 / len(chosen) ** 0.6, 7, 150))
    rims: Any = to_rgba_array([groups.colour(code) for code in groups.codes[chosen].tolist()])
    faces = rims.copy()
    faces[:, 3] = ~groups.doubtful[chosen] * (1 if len(chosen) <= LIMITS["edges"] else 0.75)
    known = np.zeros(len(chosen), bool) if groups.known is None else groups.known[chosen]
    known &= known.mean() <= 0.5
    x, y = places.T
    for rows, marker, scale in ((~known, "o", 1), (known, "D", 2)):
        style: Any = {"edgecolors": rims[rows], "linewidths": size**0.5 / 7, "zorder": 2 + scale}
        ax.scatter(x[rows], y[rows], min(scale * size, 150), faces[rows], marker=marker, **style)
    return bool(known.any())


def _grid(ax: Axes, groups: Groups) -> Map:
    """A square for each vertex, in reading order. Parities say nothing of which are alike."""
    count = min(len(groups.codes), LIMITS["grid"])
    width = int(np.ceil((2 * count) ** 0.5))
    cells = np.zeros((-(-count // width) * width, 4))
    cells[:count] = to_rgba_array(list(map(groups.colour, (0, 1, -1))))[groups.codes[:count]]
    cells[:count, 3] = np.where(groups.doubtful[:count], 0.3, 1)
    ax.imshow(cells.reshape(-1, width, 4), interpolation="none")
    for rule, length in ((ax.axvline, width), (ax.axhline, len(cells) // width)):
        for place in np.arange(length + 1) - 0.5:
            rule(place, color=EDGE, linewidth=min(1, 25 / width))
    return Map("grid", count, [])


def _group_tags(ax: Axes, places: np.ndarray, groups: Groups, codes: np.ndarray) -> list[Tag]:
    """Every group gets one, at the free place nearest to where it is densest."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    corner, extent = np.array([left, bottom]), np.array([right - left, top - bottom])
    spots = np.mgrid[0:1:81j, 0:1:61j].reshape(2, -1).T
    names = without_common_start([groups.names[code] for code in groups.coloured])
    tags = []
    taken: list[tuple[np.ndarray, np.ndarray]] = []
    for code, name in zip(groups.coloured, names, strict=True):
        if not len(own := (places[codes == code][:300] - corner) / extent):
            continue
        centre = own[np.sqrt(cdist(own, own)).sum(axis=1).argmin()]
        if np.median(cdist([centre], own)) < 0.04:  # The tag would hide the group.
            centre = centre + np.array(
                [0, 0.03 + np.quantile(own[:, 1] - centre[1], 0.8).clip(0, 0.04)]
            )
        text = groups.mark(code) or shortened(name, 16)
        half = np.array([RIM + LETTER * len(text), LINE]) / 2
        is_barred = (np.abs(spots - 0.5) > 0.5 - half).any(axis=1)
        for other, reach in taken:
            is_barred |= (np.abs(spots - other) < half + reach).all(axis=1)
        spot = spots[(np.linalg.norm(spots - centre, axis=1) + 9 * is_barred).argmin()]
        taken.append((spot, half))
        x, y = corner + spot * extent
        tags.append(Tag(x, y, text, groups.colour(code)))
    return tags


def _apart(tags: list[Tag], places: np.ndarray) -> list[Tag]:
    """Without the tags that would cover an earlier one."""
    letter, line = np.ptp(places, axis=0) * (0.014, 0.045)
    kept: list[Tag] = []
    for tag in tags:
        if all(
            abs(tag.y - other.y) > line
            or abs(tag.x - other.x) > letter * (2 + (len(tag.text) + len(other.text)) / 2)
            for other in kept
        ):
            kept.append(tag)
    return kept
