"""Many mentions of names, numbered by Arrow. A dictionary of Python's would miss the cache."""

from collections.abc import Sequence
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
    runs = (groups[run] for run in slices(len(groups), count // RUN_MENTIONS + 1))
    try:
        # Joining touches each string once, and checks its type.
        lines = (list(map("\0".join, filter(len, run))) for run in runs)
        joined = [from_strings(["\0".join(each)]) for each in lines if each]
    except TypeError, UnicodeEncodeError:
        return None
    names = pa.chunked_array(in_parallel(lambda run: pc.split_pattern(run, "\0").values, joined))
    return encode_names(names) if len(names) == count else None


def encode_names(names: Any) -> tuple[np.ndarray, np.ndarray]:
    """The distinct names in a column of text, ascending, and each cell's position among them."""
    runs = slices(len(names), len(names) // RUN_MENTIONS + 1)
    count = min(len(runs), MOST_BUCKETS)
    dealt = in_parallel(lambda run: _dealt(whole(names[run]).cast(pa.large_string()), count), runs)

    def encode(bucket: int) -> pa.Array:
        return pa.concat_arrays([hands[bucket] for _, hands in dealt]).dictionary_encode()

    buckets = in_parallel(encode, range(count))
    distinct = pa.concat_arrays([each.dictionary for each in buckets])
    order = to_numpy(pc.sort_indices(distinct))
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    own_ranks = np.split(ranks, np.cumsum([len(each.dictionary) for each in buckets]))
    codes = [to_numpy(each.indices) for each in buckets]
    ends = np.cumsum([[0] * count, *(list(map(len, hands)) for _, hands in dealt)], axis=0)
    positions = np.empty(len(names), np.int32)

    def gather(run: int) -> None:
        found = [own_ranks[i].take(codes[i][slice(*ends[run : run + 2, i])]) for i in range(count)]
        positions[runs[run]][dealt[run][0]] = np.concatenate(found)

    in_parallel(gather, range(len(runs)))
    return np.array(distinct.take(from_numpy(order)).to_pylist(), object), positions


def _dealt(names: pa.Array, count: int) -> tuple[np.ndarray, list[pa.Array]]:
    """The names in buckets, by the sum of their bytes; and where each came from."""
    starts, characters = text_buffers(names)
    sums = np.cumulative_sum(characters, dtype=np.uint8, include_initial=True).take(starts)
    buckets = np.diff(sums) % np.uint8(count)
    order = np.argsort(buckets, kind="stable").astype(np.int32)
    ordered = names.take(from_numpy(order))
    ends = np.cumulative_sum(np.bincount(buckets, minlength=count), include_initial=True).tolist()
    return order, [ordered[run] for run in map(slice, ends, ends[1:])]
