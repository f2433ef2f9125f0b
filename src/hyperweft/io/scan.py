"""The fast way through a large file that holds only lines of whole numbers."""

from itertools import pairwise

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.basics.threads import in_parallel

PIECE_BYTES = 2**20
MOST_DIGITS = 18
LINE_FEED, RETURN, HASH, PERCENT, ZERO, NINE = b"\n\r#%09"
SEPARATORS = tuple(b", \t;")


def scan_integers(data: bytes) -> tuple[np.ndarray, np.ndarray, int] | None:
    """Where each line's numbers start, the numbers, and the count of comments; or `None`.

    Blank lines are left out. A comment is a line that starts with # or %.
    """
    cuts = [3 if data.startswith(b"\xef\xbb\xbf") else 0]
    while cuts[-1] < len(data):
        cuts.append(data.find(b"\n", cuts[-1] + PIECE_BYTES) + 1 or len(data))
    text = np.frombuffer(data, np.uint8)
    pieces = in_parallel(_scan_piece, (text[start:stop] for start, stop in pairwise(cuts)))
    if not pieces or any(comments < 0 for _, _, comments in pieces):
        return None
    sizes, numbers, comments = zip(*pieces, strict=True)
    return np.cumsum(np.concatenate([[0], *sizes])), np.concatenate(numbers), sum(comments)


def _scan_piece(text: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    sizes, numbers = np.empty((2, len(text) // 2 + 1), np.int64)
    lines, count, comments = _scan(text, sizes, numbers)
    narrow = numbers[:count].max(initial=0) < 2**31
    return sizes[:lines].copy(), numbers[:count].astype(np.int32 if narrow else np.int64), comments


@kernel
def _scan(text: np.ndarray, sizes: np.ndarray, numbers: np.ndarray) -> tuple[int, int, int]:
    """The counts of lines, numbers and comments; the last is -1 if there is anything else."""
    at = lines = count = line_start = comments = 0
    while at < len(text):
        first, value = at, 0
        while at < len(text) and ZERO <= text[np.uintp(at)] <= NINE:
            value = 10 * value + (text[np.uintp(at)] - ZERO)
            at += 1
        if at > first:
            if at - first > MOST_DIGITS or (text[first] == ZERO and at - first > 1):
                return 0, 0, -1
            numbers[count] = value
            count += 1
        mark = text[at] if at < len(text) else LINE_FEED
        if mark in (LINE_FEED, RETURN) or (at == len(text) - 1 and mark in SEPARATORS):
            if count > line_start:
                sizes[lines] = count - line_start
                lines, line_start = lines + 1, count
        elif mark in (HASH, PERCENT) and (at == 0 or text[at - 1] in (LINE_FEED, RETURN)):
            comments += 1
            while at < len(text) and text[at] != LINE_FEED and text[at] != RETURN:
                at += 1
        elif mark not in SEPARATORS:
            return 0, 0, -1
        at += 1
    return lines, count, comments
