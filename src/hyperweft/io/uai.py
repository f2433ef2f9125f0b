"""Models and evidence in the formats of the UAI inference competitions."""

import re
from itertools import islice

import numpy as np

from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import FormatError
from hyperweft.core.factor_model import (
    MAX_ENTRIES,
    FactorModel,
    first_repeat,
    row_of,
    table_lengths,
)
from hyperweft.io.files import FilePath, read_text

_BLOCK = re.compile(r"(?s).{1,1000000}\S*")
# As a float it would be 0, which forbids a combination that the file allows.
_TINY = re.compile(r"[eE]-0*[1-9]\d\d+")
# Probabilities are often rounded to two places.
SUM_TOLERANCE = 0.021


def read_uai(path: FilePath) -> FactorModel:
    """A `MARKOV` or `BAYES` model. Evidence files that lie beside it are not read.

    Returns:
        The model. Its `notes` name any `BAYES` table whose rows do not sum to 1.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("coin.uai").write_text("MARKOV 1 2 1 1 0 2 0.3 0.7")
        >>> hw.infer(hw.read_uai("coin.uai")).assignment.tolist()
        [1]
    """
    text = _without_comments(path)
    header = re.match(r"(?i)\s*(MARKOV|BAYES)(?!\S)", text)
    if header is None:
        first = re.search(r"\S+", text)
        if first is None:
            raise FormatError(path, "the file is empty")
        cause = f"a UAI model starts with MARKOV or BAYES, not {first[0][:40]!r}"
        raise FormatError(path, cause, text.count("\n", 0, first.start()) + 1)
    numbers = _Numbers(path, text, header.end())

    n = numbers.count(0, "the number of variables")
    numbers.require(1 + n, f"{counted(n, 'domain size')} are given")
    sizes = numbers.whole(1 + np.arange(n), "a domain size", 1, MAX_ENTRIES)
    heads = _scope_heads(numbers, n + 1)
    starts = heads - heads[0] - np.arange(len(heads))
    pins = _between(heads)
    members = numbers.whole(pins, "a variable", 0, n - 1)
    if (pin := first_repeat(starts, members)) is not None:
        cause = f"factor {row_of(starts, pin)} names variable {members[pin]} twice"
        raise numbers.error(pins[pin], cause)

    lengths = table_lengths(sizes, starts, members).clip(max=MAX_ENTRIES + 1).astype(np.int64)
    if len(over := np.flatnonzero(np.cumsum(lengths) > MAX_ENTRIES)):
        cause = f"factor {over[0]} takes the tables over the limit of {MAX_ENTRIES:,} entries"
        raise numbers.error(heads[over[0]], cause)
    entries = _table_entries(numbers, heads[-1], lengths)
    is_bayes = header[1].upper() == "BAYES"
    notes = _unnormalised(entries, lengths, sizes, starts, members) if is_bayes else ()
    with np.errstate(divide="ignore"):
        logs = np.log(entries, out=entries)
    return FactorModel(np.arange(n), sizes, starts, members, logs, notes=notes)


def _unnormalised(
    entries: np.ndarray,
    lengths: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
) -> tuple[str, ...]:
    """A note on the tables that are not a distribution of their last variable."""
    if not len(entries):
        return ()
    widths = np.where(np.diff(starts) > 0, np.append(1, sizes[members])[starts[1:]], 1)
    factors = np.repeat(np.arange(len(lengths)), lengths // widths)
    sums = np.add.reduceat(entries, np.cumsum(widths[factors]) - widths[factors])
    if not len(wrong := np.unique(factors[np.abs(sums - 1) > SUM_TOLERANCE])):
        return ()
    shown = listing(sums[factors == wrong[0]].round(4))
    others = f" So it is with {counted(len(wrong) - 1, 'other table')}." * (len(wrong) > 1)
    return (
        f"The rows of table {wrong[0]} sum to {shown}, but in a BAYES model each must sum to 1."
        f"{others} The answer holds for the numbers as they stand, with the last variable of a "
        "table changing fastest; if the file orders them otherwise, as pgmpy does, it is wrong.",
    )


def read_evidence(path: FilePath, model: FactorModel) -> dict[int, int]:
    """The observed label of each observed variable, both counted from 0.

    The file holds a count and then that many pairs. It may open with a count of samples, if 1.
    """
    numbers = _Numbers(path, _without_comments(path), 0)
    total = len(numbers.values)
    if total == 0:
        raise FormatError(path, "the file is empty; a file without evidence holds a 0")
    # A count and its pairs are an odd number of words, so an even number shows a count of samples.
    sampled = total % 2 == 0 and numbers.values[0] == 1
    head = int(sampled and (total > 2 or numbers.line(0) < numbers.line(1)))
    count = numbers.count(head, "the number of observed variables")
    if total != head + 1 + 2 * count:
        raise numbers.error(
            head,
            f"a count of {count:,} calls for {2 * count:,} numbers (variable, value, ...), but the "
            f"file has {total - head - 1:,} after it; it must hold one sample",
        )
    places = head + 1 + 2 * np.arange(count)
    variables = numbers.whole(places, "a variable", 0, model.n_variables - 1)
    labels = numbers.whole(places + 1, "a value", 0, MAX_ENTRIES)
    evidence: dict[int, int] = {}
    for pair, (variable, label) in enumerate(zip(variables.tolist(), labels.tolist(), strict=True)):
        if label >= (size := model.domain_sizes[variable]):
            cause = f"variable {variable} has the values 0 to {size - 1}, not {label}"
            raise numbers.error(places[pair] + 1, cause)
        if evidence.setdefault(variable, label) != label:
            cause = f"variable {variable} is observed as both {evidence[variable]} and {label}"
            raise numbers.error(places[pair], cause)
    return evidence


class _Numbers:
    """The words of a file from character `start` on. Lines matter only to messages."""

    def __init__(self, path: FilePath, text: str, start: int) -> None:
        self.path, self.text, self.start = path, text, start
        blocks = [np.empty(0)]
        for block in _BLOCK.finditer(text, start):
            words = block[0].split()
            try:
                blocks.append(np.fromiter(map(float, words), float, len(words)))
            except ValueError:
                place = next(i for i, word in enumerate(words) if not _is_number(word))
                cause = f"{words[place][:40]!r} is not a number"
                if "," in words[place] or ";" in words[place]:
                    cause += "; put spaces between numbers, and write decimals with a point"
                raise self.error(sum(map(len, blocks)) + place, cause) from None
        self.values = np.concatenate(blocks)

    def word(self, place: int) -> re.Match[str] | None:
        return next(islice(re.compile(r"\S+").finditer(self.text, self.start), place, None), None)

    def line(self, place: int) -> int:
        word = self.word(place)
        return self.text.count("\n", 0, word.start() if word else len(self.text.rstrip())) + 1

    def error(self, place: int, cause: str) -> FormatError:
        return FormatError(self.path, cause, self.line(place))

    def require(self, count: int, what: str) -> None:
        if count > len(self.values):
            raise self.error(len(self.values), f"the file ends before {what}")

    def count(self, place: int, what: str) -> int:
        self.require(place + 1, what)
        return int(self.whole(np.array([place]), what, 0, 10**15)[0])

    def whole(self, places: np.ndarray, what: str, least: int, most: int) -> np.ndarray:
        values = self.values[places]
        good = (values >= least) & (values <= most) & (values == np.floor(values))
        if not good.all():
            cause = f"{what} must be a whole number from {least} to {most:,}"
            raise self.error(places[good.argmin()], f"{cause}, not {values[good.argmin()]:.15g}")
        return values.astype(np.int64)


def _without_comments(path: FilePath) -> str:
    text = read_text(path)
    return re.sub(r"#.*", "", text) if "#" in text else text


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def _between(heads: np.ndarray) -> np.ndarray:
    """The places from the first head to the last that are not heads."""
    inside = np.ones(heads[-1] - heads[0], bool)
    inside[heads[:-1] - heads[0]] = False
    return heads[0] + np.flatnonzero(inside)


def _scope_heads(numbers: _Numbers, place: int) -> np.ndarray:
    """The place of each scope's length, and last the place of the first table."""
    n_factors = numbers.count(place, "the number of factors")
    values, total = numbers.values.data, len(numbers.values)
    heads = [place := place + 1]
    for factor in range(n_factors):
        if place >= total or not 0 <= (order := values[place]) < total - place or order % 1:
            order = numbers.count(place, f"the size of factor {factor}'s scope")
            numbers.require(place + 1 + order, f"the scope of factor {factor} is complete")
        heads.append(place := place + 1 + int(order))
    return np.array(heads)


def _table_entries(numbers: _Numbers, place: int, lengths: np.ndarray) -> np.ndarray:
    values = numbers.values
    heads = place + np.concatenate([[0], np.cumsum(lengths + 1)])
    declared = values[heads[:-1][heads[:-1] < len(values)]]
    if len(wrong := np.flatnonzero(declared != lengths[: len(declared)])):
        factor = wrong[0]
        cause = f"factor {factor} needs {lengths[factor]:,} entries, not {declared[factor]:.15g}"
        hint = "; or the table before it has too few or too many" if factor else ""
        raise numbers.error(heads[factor], cause + hint)
    numbers.require(heads[-1], f"the table of factor {row_of(heads, len(values))} is complete")
    if heads[-1] < len(values):
        raise numbers.error(heads[-1], "there are more numbers after the last table")
    places = _between(heads)
    entries = values[places]
    if not (good := (entries >= 0) & (entries < np.inf)).all():
        place = places[good.argmin()]
        cause = f"factor {row_of(heads, place)} has the entry {values[place]:g}"
        raise numbers.error(place, f"{cause}; entries are finite and not negative, and not logs")
    for exponent in () if entries.all() else _TINY.finditer(numbers.text):
        mantissa = numbers.text[max(exponent.start() - 99, 0) : exponent.start()].split()[-1]
        if float(mantissa) and not float(mantissa + exponent[0]):
            cause = f"{mantissa + exponent[0]} is too small to tell from 0; rescale its table"
            raise FormatError(numbers.path, cause, numbers.text.count("\n", 0, exponent.end()) + 1)
    return entries
