"""The verb `decode`."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.checks import check_count, counted, plain
from hyperweft.basics.errors import InputError
from hyperweft.basics.memory import check_fits
from hyperweft.core.bits import bit_array, bit_matrix, numbers
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern
from hyperweft.core.results.decoding import Decoding
from hyperweft.recovery.noise import CERTAIN
from hyperweft.recovery.ordered_statistics import IMPOSSIBLE, MAX_CHECKS, MET, TOO_LARGE
from hyperweft.recovery.syndromes import MAX_SWEEPS, UNSOLVED, Code, decode_batch

KEPT_BYTES = 2**24
REASONS = {
    IMPOSSIBLE: "No error can cause {}.",
    TOO_LARGE: f"Gave up on {{}}, where elimination would take in over {MAX_CHECKS:,} checks.",
    UNSOLVED: "Belief propagation alone did not meet {}.",
}

_last: tuple[Any, sp.csr_array, Code] | None = None


def decode(
    checks: Any,
    syndromes: Any,
    priors: Any,
    *,
    max_sweeps: int = MAX_SWEEPS,
    eliminate: bool = True,
) -> Decoding:
    """Find a likely error for each syndrome of a classical or quantum code.

    It seeks the likeliest `error` with `checks @ error % 2 == syndrome`, by belief propagation and,
    where that stalls, ordered statistics. Give all the syndromes in one call: they run side by
    side, and each one's answer does not depend on the others.

    Args:
        checks: A dense or sparse 0/1 matrix, with a row for each check and a column for each bit;
            or a `Hypergraph` whose edges are the checks, as `read_alist` gives.
        syndromes: 0/1, a row for each syndrome and a column for each check; or one such row.
        priors: The probability that a bit is in error: one for all, one for each bit, or a row of
            those for each syndrome. A bit with 0 or 1 is taken as certain, and 0.5 is an erasure.
        max_sweeps: The most passes of belief propagation over the checks, for one syndrome.
        eliminate: Whether to use ordered statistics. Without them, a syndrome that belief
            propagation cannot meet is given up, which is quicker for a long classical code.

    Returns:
        A `Decoding`, with `errors`, and `met` for each row.

    Example:
        >>> hamming = [[1, 1, 1, 0, 1, 0, 0], [1, 1, 0, 1, 0, 1, 0], [1, 0, 1, 1, 0, 0, 1]]
        >>> result = hw.decode(hamming, [[1, 0, 1], [0, 0, 1]], priors=0.05)
        >>> result.errors.tolist(), result.met.tolist()
        ([[0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 1]], [True, True])

    References:
        Fossorier and Lin (1995), Soft-decision decoding of linear block codes based on ordered
        statistics. IEEE Transactions on Information Theory 41.

        Panteleev and Kalachev (2021), Degenerate quantum LDPC codes with good finite length
        performance. Quantum 5.
    """
    max_sweeps = check_count("max_sweeps", max_sweeps)
    matrix, code = _code_of(checks.incidence.T if isinstance(checks, Hypergraph) else checks)
    given = bit_array("syndromes", syndromes)
    rows = _rows(given, matrix.shape)
    chances = _chances(priors, len(rows), matrix.shape[1])
    check_fits(len(rows) * matrix.shape[1] / 8, "decoding", advice="give the syndromes in parts")

    # The decoder takes each bit to be more likely right than wrong; flip those that are not.
    if flipped := (expected := chances > 0.5).any():
        rows = rows ^ (matrix @ expected.view(np.uint8).T).T & 1
    with np.errstate(divide="ignore", over="ignore"):
        weights = np.minimum(np.abs(np.log((1 - chances) / chances)), CERTAIN).astype("f", "C")
    rows = rows if rows.flags.writeable else rows.copy()
    batch = decode_batch(code, rows, weights, max_sweeps, bool(eliminate))
    packed, met = batch.errors, batch.outcomes == MET
    if flipped:
        packed ^= np.packbits(expected, axis=1, bitorder="little")

    counts = {} if met.all() else {k: np.count_nonzero(batch.outcomes == k) for k in REASONS}
    shape = given.shape[:-1]
    return Decoding(
        method="belief-propagation" + "+ordered-statistics" * bool(eliminate),
        parameters={"max_sweeps": max_sweeps, "eliminate": bool(eliminate)},
        iterations=int(batch.sweeps.max(initial=0)),
        converged=bool(met.all()),
        notes=tuple(REASONS[k].format(counted(n, "syndrome")) for k, n in counts.items() if n),
        met=met.reshape(shape),
        eliminated=batch.eliminated.reshape(shape),
        packed=packed.reshape(*shape, packed.shape[1]),
        n_bits=matrix.shape[1],
    )


def _code_of(checks: Any) -> tuple[sp.csr_array, Code]:
    """The last is kept, with its entries, for those who bring one syndrome at a time."""
    global _last
    parts = [checks] if isinstance(checks, np.ndarray) else []
    if getattr(checks, "format", None) in ("csr", "csc"):
        parts = [checks.indptr, checks.indices, checks.data]
    key = None
    if 0 < sum(each.nbytes for each in parts) <= KEPT_BYTES:
        key = type(checks), checks.shape, *((each.dtype, each.tobytes()) for each in parts)
    if key is None or (found := _last) is None or found[0] != key:
        matrix = bit_matrix("checks", checks)
        code = Code.of(Pattern.of_matrix(matrix), Pattern.of_matrix(sp.csr_array(matrix.T)))
        found = key, matrix, code
        _last = found if key else None
    return found[1:]


def _rows(syndromes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    n_checks, n_bits = shape
    if not n_checks or not n_bits:
        raise InputError(f"checks must have a row and a column at least, not the shape {shape}")
    if syndromes.ndim in (1, 2) and syndromes.shape[-1] == n_checks:
        return syndromes.reshape(-1, n_checks)
    advice = ""
    if syndromes.shape[-1:] == (n_bits,):
        advice = "; for received words, give words @ checks.T % 2, or checks may need transposing"
    elif syndromes.ndim == 2 and len(syndromes) == n_checks:
        advice = "; they may need transposing"
    raise InputError(
        f"a syndrome is a row with an entry for each of the {counted(n_checks, 'check')}, but "
        f"syndromes have the shape {syndromes.shape}{advice}"
    )


def _chances(priors: Any, count: int, n_bits: int) -> np.ndarray:
    """One row, or `count`."""
    chances = numbers("priors", priors).astype(float, copy=False)
    if chances.shape not in ((), (n_bits,), (1, n_bits), (count, n_bits)):
        raise InputError(
            f"priors must be one probability, one for each of the {counted(n_bits, 'bit')}, or a "
            f"row of those for each syndrome, but they have the shape {chances.shape}"
        )
    if not (valid := (chances >= 0) & (chances <= 1)).all():
        raise InputError(
            f"priors must be probabilities, from 0 to 1, not {plain(chances[~valid][0])!r}; for a "
            "log-likelihood ratio x, give 1 / (1 + exp(x))"
        )
    return np.full((1, n_bits), chances) if chances.ndim < 2 else chances
