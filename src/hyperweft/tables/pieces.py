"""Pieces of words: runs of a few characters, which outlast typing errors, in any script."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from hyperweft.tables.text import replaced

# These three are part of the format of saved models.
LENGTHS, HASH_BITS, MULTIPLIER = (2, 3, 4, 5), 20, np.uint64(0x9E3779B97F4A7C15)
# Long texts have words enough.
LONGEST_TEXT = 500


def pieces_of(text: pa.Array) -> sp.csr_array:
    """Boolean, rows by hashed pieces. A piece may span the space between two words."""
    cut = pc.utf8_slice_codeunits(pc.utf8_lower(text), 0, LONGEST_TEXT)
    cells = [
        f" {cell} " if cell else "" for cell in replaced(cut, r"[^\pL\pN\pM]+", " ").to_pylist()
    ]
    letters = np.frombuffer("".join(cells).encode("utf-32-le"), np.uint32).astype(np.uint64)
    rows = np.repeat(np.arange(len(cells), dtype=np.uint64), list(map(len, cells)))
    hashes, keys = letters * MULTIPLIER, []
    for length in LENGTHS:
        hashes = (hashes[:-1] ^ letters[length - 1 :]) * MULTIPLIER
        within = rows[length - 1 :] == rows[: len(hashes)]
        keys.append((rows[length - 1 :] << HASH_BITS | hashes >> 64 - HASH_BITS)[within])
    found = np.sort(np.concatenate(keys)).astype(np.int64)
    found = found[np.diff(found, prepend=-1) > 0]
    starts = np.searchsorted(found, np.arange(len(cells) + 1) << HASH_BITS)
    entries = np.ones(len(found), bool), found % 2**HASH_BITS, starts
    return sp.csr_array(entries, (len(cells), 2**HASH_BITS))
