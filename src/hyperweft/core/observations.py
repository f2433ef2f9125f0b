"""What `recover` is given: signed edges and hints, checked, with ids turned into positions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from hyperweft.basics.checks import counted, plain
from hyperweft.basics.errors import InputError
from hyperweft.core.construction import flatten
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import as_ids, distinct_ids, encode, require

Edges = Hypergraph | Iterable[Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Observations:
    """Noisy reports of the product of the labels in each edge, and of single labels.

    Attributes:
        vertices: The vertex ids.
        sizes: The number of members listed for each edge.
        members: Their positions in `vertices`, edge after edge. Repeats are still there.
        signs: What each edge reports: a log-likelihood ratio, up to a scale.
        hints: The same for each vertex, on a scale of its own; 0 where there is none.
        notes: What was assumed about the input.

    Example:
        >>> hw.recover([[0, 1], [1, 2]], [1, -1]).data.sizes.tolist()
        [2, 2]
    """

    vertices: np.ndarray
    sizes: np.ndarray
    members: np.ndarray
    signs: np.ndarray
    hints: np.ndarray
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if _look_like_bits(self.signs):
            raise InputError(
                "the signs look like bits, but a sign of 0 means that nothing was observed; "
                "write an even parity as +1 and an odd one as -1"
            )

    @classmethod
    def of(
        cls, edges: Edges, signs: Any, hints: Any = None, vertices: Iterable[Any] | None = None
    ) -> Self:
        """From the arguments of `recover`."""
        if isinstance(edges, Hypergraph):
            by_edge = edges.pins.by_edge
            sizes, mentions = by_edge.lengths, edges.vertices[by_edge.indices]
            vertices = edges.vertices if vertices is None else vertices
        else:
            sizes, mentions = _sizes_and_mentions(edges)
        signs = _signed_numbers("signs", signs)
        if len(signs) != len(sizes):
            raise InputError(
                f"each edge needs one sign, but {counted(len(sizes), 'edge')} came with "
                f"{counted(len(signs), 'sign')}"
            )
        ids = None if vertices is None else distinct_ids(vertices, "vertex")
        notes: tuple[str, ...] = ()
        if hints is None or hasattr(hints, "items"):
            ids, members, hints = _with_hints_by_id(mentions, {} if hints is None else hints, ids)
        else:
            hints = _signed_numbers("hints", hints)
            ids, members = _with_hints_in_order(mentions, len(hints), ids)
            if _look_like_bits(hints):
                notes = ("Hints of 0 were taken as none. If they are bits, give 1 - 2 * bits.",)
        if not len(ids):
            raise InputError("there are no observations")
        return cls(ids, sizes, members, signs, hints, notes)


def check_noise(name: str, value: object, pure: bool = False) -> float:
    """Require a chance of being wrong: below a half or, if it may be `pure` noise, up to it."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 0.5 or (value == 0.5 and not pure):
        top = "at most" if pure else "below"
        raise InputError(f"{name} must be at least 0 and {top} 0.5, not {value!r}")
    return float(value)


def _look_like_bits(values: np.ndarray) -> bool:
    some = values[:1000]
    return set(some.tolist()) == {0, 1} and int((some == 0).sum()) > len(some) // 5 + 5


def _sizes_and_mentions(edges: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(edges, Mapping) or not isinstance(edges, Iterable):
        raise InputError("edges must be lists of vertex ids, a 2-D array or a Hypergraph")
    if hasattr(edges, "columns"):  # A data frame would iterate over its columns.
        edges = np.asarray(edges)
    if isinstance(edges, np.ndarray) and edges.ndim == 2 and np.can_cast(edges.dtype, np.int64):
        # Large inputs come this way, so nothing is copied.
        mentions = edges.ravel() if edges.dtype != bool else as_ids(edges.ravel())
        return np.broadcast_to(edges.shape[1], len(edges)), mentions.astype(np.int64, copy=False)
    starts, mentions = flatten(edges)
    return np.diff(starts), mentions


def _with_hints_by_id(
    mentions: np.ndarray, hints: Any, ids: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hinted = distinct_ids([vertex for vertex, _ in hints.items()], "hinted vertex")
    named = np.concatenate([mentions, hinted]) if len(hinted) else mentions
    if ids is None:
        ids, positions = encode(named)
    else:
        positions = require(ids, named, "declared vertex")
    values = np.zeros(len(ids))
    values[positions[len(mentions) :]] = _signed_numbers("hints", [x for _, x in hints.items()])
    return ids, positions[: len(mentions)], values


def _with_hints_in_order(
    mentions: np.ndarray, count: int, ids: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    if ids is not None:
        positions = require(ids, mentions, "declared vertex")
    # Seen as unsigned, a negative id is out of range too.
    elif mentions.dtype != object and int(mentions.view(np.uint64).max(initial=0)) < count:
        ids, positions = np.arange(count), mentions
    else:
        ids, positions = encode(mentions)
    if len(ids) != count:
        raise InputError(
            f"an array of hints needs an entry for each vertex, but it has {count:,} and the "
            "edges name other vertices; give a mapping from vertex id to hint"
        )
    return ids, positions


def _signed_numbers(name: str, values: Any) -> np.ndarray:
    try:
        given = np.asarray(values)
        if given.dtype.kind in "bc":
            raise TypeError(f"they are of type {given.dtype}")
        numbers = given.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be signed numbers, such as +1 and -1: {error}") from None
    if numbers.ndim != 1:
        raise InputError(f"{name} must be a list of signed numbers, such as +1 and -1")
    if given.dtype.kind not in "iu" and not (finite := np.isfinite(numbers)).all():
        at = finite.argmin()
        raise InputError(f"{name} must be finite (0 for none); entry {at} is {plain(given[at])!r}")
    return numbers
