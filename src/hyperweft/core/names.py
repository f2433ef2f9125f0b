"""Many mentions of names, numbered by Arrow. A dictionary of Python's would miss the cache."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, text_buffers, to_numpy, whole
from hyperweft.basics.threads import in_parallel, slices

RUN_MENTIONS = 2**17
# Each bucket of names gets a hash table of its own, which then fits in the cache.
MOST_BUCKETS = 32


def encode_groups(groups: Sequence[Any], count: int) -> tuple[np.ndarray, np.ndarray] | None:
    """As `encode_names`, for the `count` members of some groups; `None` unless all are text."""

    def members(run: slice) -> pa.Array:
        # Joining touches each string once, and checks its type.
        lines = list(map("\0".join, filter(len, groups[run])))
        return pc.split_pattern(from_strings(["\0".join(lines)] * bool(lines)), "\0").values

    try:
        ids, positions = _encode_runs(members, slices(len(groups), count // RUN_MENTIONS + 1))
    except TypeError, UnicodeEncodeError:
        return None
    return (ids, positions) if len(positions) == count else None


def encode_names(names: Any) -> tuple[np.ndarray, np.ndarray]:
    """The distinct names in a column of text, ascending, and each cell's position among them."""
    runs = slices(len(names), len(names) // RUN_MENTIONS + 1)
    return _encode_runs(lambda run: whole(names[run]).cast(pa.large_string()), runs)


def _encode_runs(
    names_in: Callable[[slice], pa.Array], runs: list[slice]
) -> tuple[np.ndarray, np.ndarray]:
    count = min(len(runs), MOST_BUCKETS)
    homes, hands = zip(*in_parallel(lambda run: _dealt(names_in(run), count), runs), strict=True)

    def encode(bucket: int) -> pa.Array:
        names = [each[bucket].cast(pa.large_string()) for each in hands]
        return pa.concat_arrays(names).dictionary_encode()

    buckets = in_parallel(encode, range(count))
    ends = np.cumsum([[0] * count, *(list(map(len, each)) for each in hands)], axis=0)
    hands = ()
    pa.default_memory_pool().release_unused()  # NumPy could not use what Arrow keeps.
    distinct = pa.concat_arrays([each.dictionary for each in buckets])
    order = to_numpy(pc.sort_indices(distinct))
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    own_ranks = np.split(ranks, np.cumsum([len(each.dictionary) for each in buckets]))
    codes = [to_numpy(each.indices) for each in buckets]
    positions = np.empty(ends[-1].sum(), np.int32)

    def gather(run: int) -> None:
        found = [own_ranks[i].take(codes[i][slice(*ends[run : run + 2, i])]) for i in range(count)]
        positions[ends[run].sum() :][np.argsort(homes[run], kind="stable")] = np.concatenate(found)

    in_parallel(gather, range(len(runs)))
    return np.array(distinct.take(from_numpy(order)).to_pylist(), object), positions


def _dealt(names: pa.Array, count: int) -> tuple[np.ndarray, list[pa.Array]]:
    """Each name's bucket, by the sum of its bytes; and the names in each bucket."""
    starts, characters = text_buffers(names)
    sums = np.cumulative_sum(characters, dtype=np.uint8, include_initial=True).take(starts)
    homes = np.diff(sums) % np.uint8(count)
    names = names.cast(pa.string()) if len(characters) < 2**31 else names  # Half the offsets.
    ordered = names.take(from_numpy(np.argsort(homes, kind="stable")))
    ends = np.cumulative_sum(np.bincount(homes, minlength=count), include_initial=True).tolist()
    return homes, [ordered[run] for run in map(slice, ends, ends[1:])]
