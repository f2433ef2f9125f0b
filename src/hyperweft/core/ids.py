"""The user's own names for vertices and edges, and their positions.

Ids are held as an int64 array when all are integers, and as an object array otherwise.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np

from hyperweft.basics.checks import plain
from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.basics.errors import InputError

# Fewer are numbered before Arrow has been imported.
MANY_NAMES = 300_000
# The members of so many edges stay in the cache, between one pass over them and the next.
RUN = 2**10


def as_ids(values: Iterable[Any]) -> np.ndarray:
    """A fresh array of ids. Integers, strings, dates and tuples are ids; floats are not."""
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if isinstance(values, np.ndarray) and values.dtype.kind == "i" and values.ndim == 1:
        return values.astype(np.int64)
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    kinds = set(map(type, items))
    for kind in kinds:
        if kind is bool or not issubclass(kind, Integral | str | tuple | date):
            culprit = next(item for item in items if type(item) is kind)
            raise InputError(f"an id must be an integer or a string, not {plain(culprit)!r}")
    if all(issubclass(kind, Integral) for kind in kinds):
        try:
            return np.fromiter(items, np.int64, len(items))
        except OverflowError:
            pass
    return np.fromiter(items if kinds == {str} else map(plain, items), object, len(items))


def distinct_ids(values: Iterable[Any], what: str, size: int | None = None) -> np.ndarray:
    """`as_ids`, for a declared list of `size` vertices or edges."""
    ids = as_ids(values)
    if size is not None and len(ids) != size:
        raise InputError(f"{len(ids):,} {what} ids were given, but {size:,} are needed")
    if not _counts_from_zero(ids) and len(set(items := ids.tolist())) < len(ids):
        raise InputError(f"the {what} id {Counter(items).most_common(1)[0][0]!r} is given twice")
    return ids


def encode(mentions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids, and the position among them of each mention.

    Ids ascend; if their types are mixed they come in order of first appearance.
    """
    if mentions.dtype == object:
        if found := encode_if_many(np.array_split(mentions, len(mentions) // RUN + 1)):
            return found[0], found[1].astype(np.intp)
        # One pass, since each mention of a name costs cache misses.
        numbers: dict[Any, int] = defaultdict(count().__next__)
        positions = np.fromiter(map(numbers.__getitem__, mentions), np.intp, len(mentions))
        distinct = list(numbers)
        if set(map(type, distinct)) in ({str}, {int}):
            distinct.sort()
            positions = np.argsort(list(map(numbers.__getitem__, distinct)))[positions]
        return np.fromiter(distinct, object, len(distinct)), positions
    if len(mentions) and mentions.min() >= 0 and (top := int(mentions.max())) < 4 * len(mentions):
        present = np.zeros(top + 1, bool)
        by_chunks(lambda run: np.put(present, mentions[run], True), mentions)
        if present.all():
            return np.arange(top + 1), mentions
        ranks = np.cumsum(present, dtype=np.promote_types(mentions.dtype, np.int32)) - 1
        return np.flatnonzero(present), rowwise(ranks.take, mentions)
    return np.unique(mentions, return_inverse=True)


def encode_if_many(groups: list[Any]) -> tuple[np.ndarray, np.ndarray] | None:
    """As `encode`, for the members of groups, if they are many and all text."""
    if (total := sum(map(len, groups))) < MANY_NAMES:
        return None
    from hyperweft.core.names import encode_groups

    return encode_groups(groups, total)


def in_order_of(
    ids: np.ndarray, positions: np.ndarray, mentions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Put the ids in the order of their first mention, if all are mentioned."""
    firsts = np.full(len(ids) + 1, len(mentions))
    np.minimum.at(firsts, mentions, np.arange(len(mentions)))
    if (firsts[:-1] == len(mentions)).any():
        return ids, positions
    order = np.argsort(firsts[:-1])
    ranks = np.full(len(ids) + 1, -1, np.int32 if len(ids) < 2**31 else np.int64)
    ranks[order] = np.arange(len(ids))
    return ids[order], rowwise(ranks.take, positions)


def locate(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position in `ids` of each wanted id, or -1."""
    if ids.dtype == object or wanted.dtype == object:
        position = dict(zip(ids.tolist(), range(len(ids)), strict=True)).get
        return np.fromiter((position(item, -1) for item in wanted.tolist()), np.intp, len(wanted))
    if _counts_from_zero(ids):
        return np.where((wanted >= 0) & (wanted < len(ids)), wanted, -1)
    order = np.argsort(ids)
    found = order[np.searchsorted(ids, wanted, sorter=order).clip(max=len(ids) - 1)]
    return np.where(ids[found] == wanted, found, -1)


def require(ids: np.ndarray, wanted: np.ndarray, what: str) -> np.ndarray:
    """`locate`, when every wanted id must exist."""
    positions = locate(ids, wanted)
    if (positions < 0).any():
        raise InputError(f"there is no {what} {plain(wanted[positions.argmin()])!r}")
    return positions


class Index:
    """`require` for one id after another."""

    def __init__(self, ids: np.ndarray, what: str) -> None:
        self.what, self.count = what, len(ids)
        self.positions = None if _counts_from_zero(ids) else dict(zip(ids.tolist(), count()))

    def __call__(self, id: Any) -> int:
        id = as_ids([id]).item()
        position = id if self.positions is None else self.positions.get(id)
        if not isinstance(position, int) or not 0 <= position < self.count:
            raise InputError(f"there is no {self.what} {id!r}")
        return position


def _counts_from_zero(ids: np.ndarray) -> bool:
    return ids.dtype != object and np.array_equal(ids, np.arange(len(ids)))
