"""Ids as text."""

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import from_numpy, text_buffers, to_numpy, whole
from hyperweft.basics.checks import counted, listing
from hyperweft.basics.chunks import rowwise
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import without_point
from hyperweft.core.ids import encode
from hyperweft.core.names import encode_names
from hyperweft.tables.text import by_runs


def parse_ids(tokens: pa.Array) -> np.ndarray:
    """Integers if every token is a plain decimal; otherwise text, so that 007 is not 7."""
    ids, positions = encode_ids(tokens)
    return ids[positions]


def encode_ids(tokens: pa.Array, keep_text: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """As `parse_ids`, but the distinct ids, ascending, and each token's position among them."""
    if pa.types.is_signed_integer(tokens.type):
        ids, positions = encode(
            to_numpy(tokens if tokens.type.bit_width > 16 else tokens.cast(pa.int32()))
        )
        return ids.astype(np.int64), positions
    if not keep_text and (numbers := plain_decimals(tokens)) is not None:
        return encode(numbers)
    return encode_names(tokens)


def parse_ids_like(tokens: pa.Array, ids: np.ndarray) -> np.ndarray:
    """Read references to existing ids: a token is an integer if it spells one that way."""
    if ids.dtype != object and (numbers := plain_decimals(tokens)) is not None:
        return numbers
    spelled = {str(each): each for each in ids.tolist()}
    return np.fromiter(
        (spelled.get(t, spelled.get(without_point(t), t)) for t in tokens.to_pylist()),
        object,
        len(tokens),
    )


def stray_id_notes(ids: np.ndarray) -> list[str]:
    """A footer or an `n/a` among ascending ids that are numbers turns them all into text."""
    if ids.dtype != object or not len(ids) or not ids[len(ids) // 2].isdigit():
        return []
    strays = [each for each in ids.tolist() if not each.isdigit()]
    few = 0 < len(strays) <= len(ids) / 5
    return [f"Read all ids as text, since these are no numbers: {listing(strays)}."] if few else []


def case_notes(ids: np.ndarray, what: str) -> list[str]:
    """Ids are never folded, but tea1 beside TEA1 may well be a slip. The ids are of one type."""
    if ids.dtype != object:
        return []
    texts = ids.tolist()
    if (joined := "".join(texts)).islower() or joined.isupper():
        return []
    if not (count := len(texts) - len(set(map(str.lower, texts)))):
        return []
    firsts: dict[str, str] = {}
    second = next(each for each in texts if firsts.setdefault(each.lower(), each) != each)
    return [
        f"Kept apart {counted(count, f'{what} id')} that only letter case tells from another, "
        f"such as {second!r} and {firsts[second.lower()]!r}."
    ]


def spell_ids(ids: np.ndarray, what: str) -> pa.Array:
    """Integers as they are, and other ids as text. Ids that text would not keep are refused."""
    if ids.dtype != object:
        return from_numpy(ids)
    seen: dict[str, object] = {}
    for each in ids.tolist():
        text = str(each)
        if not text or text != text.strip() or "\r" in text or "\0" in text:
            raise InputError(f"the {what} id {each!r} would not survive as text; write HIF (.json)")
        if seen.setdefault(text, each) is not each:
            cause = f"the {what} ids {seen[text]!r} and {each!r} would be one in text"
            raise InputError(f"{cause}; write HIF (.json)")
    return from_numpy(ids)


def plain_decimals(tokens: pa.Array) -> np.ndarray | None:
    try:
        tokens[:100].cast(pa.int64())  # A cast goes on to the end after it has failed.
        numbers = to_numpy(by_runs(lambda run: run.cast(pa.int64()), tokens))
    except pa.ArrowInvalid:
        return None
    starts, characters = text_buffers(whole(tokens).cast(pa.large_string()))

    def is_padded(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        firsts = characters.take(starts)
        digits = characters.take(starts + (firsts == ord("-")))
        return (firsts == ord("+")) | ((digits == ord("0")) & (stops > starts + 1))

    return None if rowwise(is_padded, starts[:-1], starts[1:]).any() else numbers
