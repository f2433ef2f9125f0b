"""What a result's `plot()` draws."""

from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hyperweft.core.results import Clustering, Embedding, Labelling, Spectrum
from hyperweft.core.results.decoding import Decoding
from hyperweft.core.results.inference import Inference
from hyperweft.report.colours import COLOURS
from hyperweft.report.groups import Groups
from hyperweft.report.maps import draw_map
from hyperweft.report.words import shortened

SHOWN_GROUPS = 20
INK = "#1d2430"
# Matplotlib's own font has no Chinese, Japanese or Korean; it falls back on those of these it has.
WIDE_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei"}


def plot(result: Any, ax: Axes | None = None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    if isinstance(result, Spectrum):
        _series(ax, result.eigenvalues, 1, xlabel="eigenvector", ylabel="eigenvalue")
    elif isinstance(result, Inference):
        _series(ax, result.assignment, 0, xlabel="variable, by position", ylabel="value")
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    elif isinstance(result, Decoding):
        weights = np.bitwise_count(result.packed).sum(axis=-1).ravel()
        _series(ax, np.bincount(weights), 0, xlabel="bits in error", ylabel="syndromes")
    elif result.data is None and isinstance(result, Clustering | Labelling):
        _sizes(ax, Groups.of(result))
    else:
        _map(ax, result)
    return ax


def _series(ax: Axes, values: np.ndarray, first: int, **labels: str) -> None:
    size = 6 if len(values) <= 100 else 2
    ax.plot(first + np.arange(len(values)), values, "o", color=COLOURS[0], markersize=size)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(**labels)


def _sizes(ax: Axes, groups: Groups) -> None:
    codes = groups.largest(SHOWN_GROUPS)[::-1]
    ax.barh(range(len(codes)), groups.sizes[codes], color=list(map(groups.colour, codes)))
    ax.set_yticks(range(len(codes)), [shortened(groups.names[c], 18) for c in codes], **_verbatim())
    ax.set_xlabel("vertices")


def _map(ax: Axes, result: Any) -> None:
    groups, verbatim = Groups.of(result), _verbatim()
    drawn = draw_map(ax, result, groups, result.vertices)
    for x, y, text, tint in drawn.tags:
        box = tint and {"boxstyle": "round,pad=0.25", "fc": "white", "ec": tint, "alpha": 0.9}
        style = {"ha": "center", "va": "center", "color": INK, "size": 9, "bbox": box, **verbatim}
        ax.annotate(
            text, (x, y), (0, 0 if tint else 13), "data", "offset points", zorder=5, **style
        )
    if drawn.shown < len(groups.codes):
        ax.set_title(f"{drawn.shown:,} of {len(groups.codes):,} vertices", loc="right", size=9)
    if isinstance(result, Embedding):
        ax.set(xlabel="x1", ylabel="x2" if len(result.eigenvalues) > 1 else "rank")
        return
    ax.set_axis_off()
    if drawn.kind != "likeness" or (groups.mark(groups.coloured[0]) and not groups.is_numbered):
        codes = groups.largest(SHOWN_GROUPS)
        dots = [
            Line2D([], [], color=groups.colour(code), marker="o", linestyle="") for code in codes
        ]
        names = [f"{groups.mark(code)} {shortened(groups.names[code], 24)}" for code in codes]
        legend = ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for name in legend.get_texts():
            name.set(**verbatim)


def _verbatim() -> dict[str, Any]:
    """Text properties under which a user's value shows as it is."""
    wide = sorted(WIDE_FONTS.intersection(font_manager.get_font_names()))
    return {"parse_math": False, "usetex": False, "family": [*rcParams["font.family"], *wide]}
