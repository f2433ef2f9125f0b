"""What `recover` is given: signed edges and hints, checked, with ids turned into positions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.checks import counted, plain
from hyperweft.basics.chunks import extremes, rowwise
from hyperweft.basics.errors import InputError
from hyperweft.core.construction import flatten
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import distinct_ids, encode, require

Edges = Hypergraph | Iterable[Iterable[Any]]

CHECK_MATRIX = (
    "the edges look like a 0/1 check matrix, but must be lists of members; use hw.decode(checks, "
    "syndromes, priors), or give Hypergraph.from_incidence(checks.T) with signs of +1 and -1"
)
ZEROS = {"signs": "leave those edges out", "hints": "give only the others, by vertex id"}
UNSIGNED = "what 1 - 2 * bits gives for -1 in an unsigned type; use 1 - 2.0 * bits"
WRAPPED = tuple(float(2**bits - 1) for bits in (8, 16, 32, 64))
FEW_HINTS = 5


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
        _refuse_bits("signs", self.signs)

    @classmethod
    def of(
        cls,
        edges: Edges,
        signs: Any,
        hints: Any = None,
        vertices: Iterable[Any] | None = None,
        are_known: bool = False,
    ) -> Self:
        """From the arguments of `recover`. Hints that `are_known` labels are no received word."""
        if isinstance(edges, Hypergraph):
            by_edge = edges.pins.by_edge
            sizes, mentions = by_edge.lengths, edges.vertices[by_edge.indices]
            vertices = edges.vertices if vertices is None else vertices
        else:
            sizes, mentions = _sizes_and_mentions(edges)
            refuse_check_matrix(sizes, mentions, hints)
        signs = _signed_numbers("signs", signs)
        if len(signs) != len(sizes):
            raise InputError(
                f"each edge needs one sign, but {counted(len(sizes), 'edge')} came with "
                f"{counted(len(signs), 'sign')}"
            )
        ids = None if vertices is None else distinct_ids(vertices, "vertex")
        if hints is None or hasattr(hints, "items"):
            ids, members, hints, given = _with_hints_by_id(
                mentions, {} if hints is None else hints, ids
            )
        else:
            hints = given = _signed_numbers("hints", hints)
            if isinstance(edges, Hypergraph) and len(hints) == len(sizes) != edges.n_vertices:
                raise InputError(
                    "there is a hint for each edge, and not for each vertex; if the two are the "
                    "wrong way round, give the hypergraph's dual()"
                )
            ids, members = _with_hints_in_order(mentions, len(hints), ids)
        if not are_known:
            check_hints(given)
        if not len(ids):
            raise InputError("there are no observations")
        return cls(ids, sizes, members, signs, hints)


def check_noise(name: str, value: object, pure: bool = False) -> float:
    """Require a chance of being wrong: below a half or, if it may be `pure` noise, up to it."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 0.5 or (value == 0.5 and not pure):
        top = "at most" if pure else "below"
        raise InputError(f"{name} must be at least 0 and {top} 0.5, not {value!r}")
    return float(value)


def _refuse_bits(name: str, values: np.ndarray) -> None:
    """As signs, bits would mean "nothing" and "even"; they are never meant so."""
    seen = set(values[:1000].tolist())
    if len(seen) <= 2 and seen <= {0, 1, *WRAPPED}:
        seen = set(np.unique(values).tolist())
    if seen <= {0, 1} and 0 in seen:
        raise InputError(
            f"the {name} look like bits, but 0 means that nothing was observed; write +1 for a 0 "
            f"bit or an even parity, and -1 for a 1 bit or an odd one. If 0 is meant, {ZEROS[name]}"
        )
    if seen <= {1, *WRAPPED} and seen - {1}:
        raise InputError(f"the {name} hold {max(seen):.0f}, which is {UNSIGNED}")


def check_hints(hints: np.ndarray) -> None:
    """Refuse bits; and probabilities, since ratios that differ are unlikely all to be below 1."""
    if not hints.any() or hints.min() < 0:
        return
    _refuse_bits("hints", hints)
    if hints.max() <= 1 and len(given := hints[hints > 0]) >= FEW_HINTS and np.ptp(given):
        raise InputError(
            "the hints look like probabilities; for a chance p of -1, give log((1 - p) / p), or if "
            "they are such ratios already, multiply them by 10"
        )


def refuse_check_matrix(sizes: np.ndarray, mentions: np.ndarray, hints: Any) -> None:
    """Read as edges, its rows would name the vertices 0 and 1 over and over."""
    if not len(sizes) or not set(mentions[:1000].tolist()) <= {0, 1} or np.ptp(sizes):
        return
    if sizes[0] < 2 or not np.isin(mentions, (0, 1)).all():
        return
    repeats = sizes[0] > 2 or (mentions[::2] == mentions[1::2]).any()
    if repeats and (len(sizes) > 1 or np.shape(hints) == (sizes[0],)):
        raise InputError(CHECK_MATRIX)


def _sizes_and_mentions(edges: Any) -> tuple[np.ndarray, np.ndarray]:
    if sp.issparse(edges):
        raise InputError(CHECK_MATRIX)
    if isinstance(edges, Mapping) or not isinstance(edges, Iterable):
        raise InputError("edges must be lists of vertex ids, a 2-D array or a Hypergraph")
    if hasattr(edges, "columns"):  # A data frame would iterate over its columns.
        edges = np.asarray(edges)
    if isinstance(edges, np.ndarray) and edges.ndim == 2:
        if edges.dtype.kind in "bf" and np.isin(edges, (0, 1)).all():
            raise InputError(CHECK_MATRIX)
        if np.can_cast(edges.dtype, np.int64):  # Large inputs come this way, so nothing is copied.
            mentions = np.asarray(edges).ravel().astype(np.int64, copy=False)
            return np.broadcast_to(edges.shape[1], len(edges)), mentions
    starts, mentions = flatten(edges)
    return np.diff(starts), mentions


def _with_hints_by_id(
    mentions: np.ndarray, hints: Any, ids: np.ndarray | None
) -> tuple[np.ndarray, ...]:
    """The ids, the members' positions, a hint for each vertex, and the hints that were given."""
    hinted = distinct_ids([vertex for vertex, _ in hints.items()], "hinted vertex")
    named = np.concatenate([mentions, hinted]) if len(hinted) else mentions
    if ids is None:
        ids, positions = encode(named)
    else:
        positions = require(ids, named, "declared vertex")
    values = np.zeros(len(ids))
    given = _signed_numbers("hints", [x for _, x in hints.items()])
    values[positions[len(mentions) :]] = given
    return ids, positions[: len(mentions)], values, given


def _with_hints_in_order(
    mentions: np.ndarray, count: int, ids: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    if ids is not None:
        positions = require(ids, mentions, "declared vertex")
    # Seen as unsigned, a negative id is out of range too.
    elif mentions.dtype != object and _highest(mentions.view(np.uint64)) < count:
        ids, positions = np.arange(count), mentions
    else:
        ids, positions = encode(mentions)
    if len(ids) != count:
        raise InputError(
            f"an array of hints needs an entry for each vertex, but it has {count:,} and the "
            "edges name other vertices; give a mapping from vertex id to hint"
        )
    return ids, positions


def _highest(values: np.ndarray) -> int:
    return int(extremes(values)[1]) if len(values) else 0


def _signed_numbers(name: str, values: Any) -> np.ndarray:
    try:
        given = np.asarray(values)
        if given.dtype.kind in "bc":
            raise TypeError(f"they are of type {given.dtype}")
        numbers = rowwise(lambda part: part.astype(float), given)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be signed numbers, such as +1 and -1: {error}") from None
    if given.dtype.kind == "u" and numbers.max(initial=0) > 1:
        raise InputError(f"{name} must be signed numbers; {given.max()} may be {UNSIGNED}")
    if numbers.ndim != 1:
        raise InputError(f"{name} must be a list of signed numbers, such as +1 and -1")
    if given.dtype.kind not in "iu" and not (finite := np.isfinite(numbers)).all():
        at = finite.argmin()
        raise InputError(f"{name} must be finite (0 for none); entry {at} is {plain(given[at])!r}")
    return numbers
