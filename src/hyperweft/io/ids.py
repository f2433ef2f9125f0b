"""Ids that were read as text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.tables.arrow import to_numpy, whole


def parse_ids(tokens: pa.Array) -> np.ndarray:
    """Integers if every token is a plain decimal; otherwise text, so that 007 is not 7."""
    try:
        numbers = tokens.cast(pa.int64())
        if pc.all(pc.equal(numbers.cast(tokens.type), tokens), min_count=0).as_py():
            return to_numpy(numbers)
    except pa.ArrowInvalid:
        pass
    encoded = whole(tokens).dictionary_encode()
    return np.array(encoded.dictionary.to_pylist(), object)[to_numpy(encoded.indices)]


def parse_ids_like(tokens: pa.Array, ids: np.ndarray) -> np.ndarray:
    """Read references to existing ids: a token is an integer if it spells one that way."""
    if ids.dtype != object and (parsed := parse_ids(tokens)).dtype != object:
        return parsed
    spelled = {str(each): each for each in ids.tolist()}
    return np.fromiter((spelled.get(t, t) for t in tokens.to_pylist()), object, len(tokens))
