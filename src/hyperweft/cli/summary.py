"""The pieces of the summaries that the commands print."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hyperweft import metrics
from hyperweft.basics.checks import counted
from hyperweft.core.results.clustering import FAIRLY_STABLE, STABLE
from hyperweft.core.table_values import Range
from hyperweft.io.dataset import Dataset
from hyperweft.metrics.community_profile import typical_members

SHOWN_GROUPS = 20
SHOWN_VERTICES = 5


def headline(data: Dataset) -> str:
    n = data.hypergraph.n_vertices
    if data.is_sample:
        return f"A sample of {n:,} of the {data.length:,} rows"
    return counted(n, "row") if data.is_table else counted(n, "vertex", "vertices")


def column_facts(data: Dataset) -> dict[str, Any]:
    """How each column was read, for JSON."""
    if (table := data.hypergraph.table) is None:
        return {}
    columns = [
        {"name": each.name, "kind": each.kind, "reading": each.reading, "edges": len(each.values)}
        for each in table.columns
    ]
    return {"columns": columns}


def describe_groups(
    data: Dataset, codes: np.ndarray, names: Iterable[Any], confidence: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """Each group's size, and its telling values or, in a network, its typical members."""
    hypergraph, names = data.hypergraph, list(names)
    sizes = np.bincount(codes[codes >= 0], minlength=len(names)).tolist()
    groups = [{"name": name, "size": size} for name, size in zip(names, sizes, strict=True)]
    if data.is_table:
        profiles = iter(metrics.traits(hypergraph, codes))
        for group in groups:
            group["traits"] = [
                {**trait.edge._asdict(), "inside": trait.inside, "outside": trait.outside}
                for trait in (next(profiles) if group["size"] else [])
            ]
    else:
        found = typical_members(hypergraph, codes, len(names), SHOWN_VERTICES, confidence)
        for group, members in zip(groups, found, strict=True):
            group["hubs"] = members
        # Where the vertices are customers, it is the edges that are the products.
        if (
            not hypergraph.is_sharded
            and not hypergraph.is_edge_list
            and hypergraph.edges.dtype == object
        ):
            profiles = iter(metrics.traits(hypergraph, codes))
            for group in groups:
                group["edges"] = [trait.edge for trait in (next(profiles) if group["size"] else [])]
    return groups


def group_lines(title: str, groups: list[dict[str, Any]]) -> list[str]:
    by_traits = "traits" in groups[0]
    rows: list[tuple[str, ...]] = [
        (title, "size", "set apart by (share here, elsewhere)" if by_traits else "typical members")
    ]
    for group in groups[:SHOWN_GROUPS]:
        if by_traits:
            text = "; ".join(_trait_text(**trait) for trait in group["traits"])
        else:
            text = ", ".join(map(str, group["hubs"]))
            text += f" (in {', '.join(map(str, group['edges']))})" if group.get("edges") else ""
        name = " ".join(map(str, [group["name"], group.get("title", "")])).strip()
        rows.append((name, f"{group['size']:,}", text))
    if "stability" in groups[0]:
        shares = ["stability", *(f"{group['stability']:.2f}" for group in groups)]
        rows = [(*row[:2], share, row[2]) for row, share in zip(rows, shares, strict=False)]
    hidden = len(groups) - SHOWN_GROUPS
    more = [f"and {hidden:,} more; --summary lists them all"] if hidden > 0 else []
    return [f"  {line}" for line in aligned(rows) + more]


def stability_line(stability: float) -> str:
    outcome = "the same clusters come back"
    if stability < STABLE:
        outcome = "they come back only in part" if stability >= FAIRLY_STABLE else "others come out"
    return f"Stability: {stability:.2f}. On resampled data, {outcome}."


def _trait_text(column: Any, value: Any, inside: float, outside: float) -> str:
    if isinstance(value, Range) and value.low != value.high:
        return f"{column} from {value} ({inside:.0%}, {outside:.0%})"
    return f"{column}={value} ({inside:.0%}, {outside:.0%})"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
