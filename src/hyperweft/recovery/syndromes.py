"""Decoding many syndromes of one code at once, one in each SIMD lane.

Belief propagation takes the checks in turn, so news travels within a sweep. Where it stalls,
ordered statistics propose an error, and the sweeps go on. A syndrome is done when the beliefs meet
it, or the lightest proposal has come often enough. Its lane then takes the next syndrome.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from hyperweft.backends.jit import kernel, subroutine
from hyperweft.backends.lanes import aligned_zeros
from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel, slices, thread_count
from hyperweft.core.pins import Pattern
from hyperweft.recovery.bit_rows import lowest_bit
from hyperweft.recovery.noise import CERTAIN
from hyperweft.recovery.ordered_statistics import (
    IMPOSSIBLE,
    MET,
    NEGLIGIBLE,
    empty_tableau,
    lightest_error,
)
from hyperweft.recovery.sum_product import check_messages, single

LANES = 32  # As many as a word has bits, in `_negative`.
MAX_SWEEPS = 100
# Beliefs that have not met their syndrome by then are usually going round in circles.
DAMP_AFTER, DAMPING = 20, 0.5
# A thread comes back, for progress and Ctrl-C, after syndromes with about this many pins in all.
ROUND_PINS = 2**24
IDLE, UNSOLVED = -1, -1
# The lightest error is believed once this many eliminations have come within this share of it.
CONFIRMATIONS, CLOSE = 3, 0.015
# Eliminating among c checks costs about as much as a sweep over c² / this many pins.
SWEEP_COST = 8


class Code(NamedTuple):
    """Each check's bits, and each bit's checks, as compressed sparse rows."""

    starts: np.ndarray
    bits: np.ndarray
    bit_starts: np.ndarray
    checks: np.ndarray

    @classmethod
    def of(cls, by_check: Pattern, by_bit: Pattern) -> Self:
        """With the same types for every code, so that the kernels are compiled once."""
        sides = (by_check, by_bit)
        return cls(*(a for p in sides for a in (p.starts.astype(np.int64), p.indices.astype("u4"))))


class Batch(NamedTuple):
    """Rows for syndromes: what is given, and what is found.

    Attributes:
        weights: Each bit's log-odds of being 0, none negative; one row may serve all.
        errors: Eight bits to a byte, the first lowest.
        outcomes: Those of `lightest_error`, or `UNSOLVED`.
        eliminated: Whether the error came from ordered statistics.
    """

    syndromes: np.ndarray
    weights: np.ndarray
    errors: np.ndarray
    outcomes: np.ndarray
    eliminated: np.ndarray
    sweeps: np.ndarray


class Lanes(NamedTuple):
    """One thread's syndromes in progress. Each array's last axis runs over the lanes.

    Attributes:
        rows: The lane's row of the batch, or `IDLE`.
        kept: 0 where the messages are still those of the last syndrome, else 1.
        damping: The share of each old message that stays in the new.
        fewest: The fewest checks that its beliefs have left unmet.
        due: The sweep before which it has no further elimination.
        ties, lightest: How many errors have come close to its best so far, and its weight.
    """

    ratios: np.ndarray
    messages: np.ndarray
    reports: np.ndarray
    rows: np.ndarray
    kept: np.ndarray
    damping: np.ndarray
    fewest: np.ndarray
    due: np.ndarray
    ties: np.ndarray
    lightest: np.ndarray

    @classmethod
    def of(cls, code: Code, width: int) -> Self:
        heights = len(code.bit_starts) - 1, len(code.bits), len(code.starts) - 1
        block = aligned_zeros((sum(heights), width), np.dtype(single))
        ratios, messages, reports = (block[a:b] for a, b in pairwise([0, *accumulate(heights)]))
        rows, fewest, due, ties = np.full((4, width), IDLE)
        (kept, damping), lightest = np.zeros((2, width), single), np.zeros(width)
        return cls(ratios, messages, reports, rows, kept, damping, fewest, due, ties, lightest)


def decode_batch(
    code: Code, syndromes: np.ndarray, weights: np.ndarray, max_sweeps: int, eliminate: bool
) -> Batch:
    count, n_bits = len(syndromes), len(code.bit_starts) - 1
    batch = Batch(
        syndromes,
        weights,
        np.zeros((count, -(-n_bits // 8)), np.uint8),
        np.full(count, UNSOLVED, np.int8),
        np.zeros(count, bool),
        np.zeros(count, np.int32),
    )
    if count == 1:
        _advance(code, batch, Lanes.of(code, count), 0, count, True, max_sweeps, eliminate)
        return batch
    threads = min(thread_count(), -(-count // LANES))
    shares = [(each, Lanes.of(code, min(LANES, count))) for each in slices(count, max(threads, 1))]
    step = max(ROUND_PINS // max(len(code.bits), 1), LANES)
    longest = -(-count // len(shares))
    for done in range(0, longest, step):

        def work(share: tuple[slice, Lanes], done: int = done) -> None:
            rows, lanes = share
            first, last = rows.start + done, min(rows.start + done + step, rows.stop)
            _advance(code, batch, lanes, first, last, last == rows.stop, max_sweeps, eliminate)

        in_parallel(work, shares)
        report("Decoding", min(done + step, longest) / longest)
    return batch


@kernel
def _advance(
    code: Code,
    batch: Batch,
    lanes: Lanes,
    first: int,
    last: int,
    drain: bool,
    max_sweeps: int,
    eliminate: bool,
) -> None:
    """Work until the rows from `first` to `last` have all had a lane; with `drain`, until done."""
    n_bits, width = lanes.ratios.shape
    n_checks, widest = len(lanes.reports), 0
    for check in range(n_checks):
        widest = max(widest, code.starts[check + 1] - code.starts[check])
    heard, told = np.empty((widest + 1) * width, single), np.empty((widest + 1) * width, single)
    ones, unmet = np.empty(n_bits, np.uint64), np.empty(width, np.int64)
    error = np.zeros(8 * batch.errors.shape[1], np.uint8)
    tableau = empty_tableau(n_checks if eliminate else 0)
    wait = n_checks**2 // (SWEEP_COST * len(code.bits) + 1)
    while True:
        for lane in range(width):
            while lanes.rows[lane] == IDLE and first < last:
                _start(batch, first, lanes, lane)
                lanes.due[lane], first = wait, first + 1
        if first >= last and (not drain or lanes.rows.max() == IDLE):
            return
        if width == 1:  # A copy in which the compiler knows it, and drops the loops over lanes.
            _sweep(code, lanes, heard, told, ones, unmet, np.uint64(1))
        else:
            _sweep(code, lanes, heard, told, ones, unmet, np.uint64(width))
        for lane in range(width):
            row = lanes.rows[lane]
            if row == IDLE:
                continue
            batch.sweeps[row] += 1
            sweeps = batch.sweeps[row]
            lanes.damping[lane] = DAMPING * (sweeps >= DAMP_AFTER)
            done = unmet[lane] == 0 or sweeps == max_sweeps
            stalled = unmet[lane] >= lanes.fewest[lane] and sweeps >= lanes.due[lane]
            lanes.fewest[lane] = min(lanes.fewest[lane], unmet[lane])
            if unmet[lane] == 0:
                for bit in range(n_bits):
                    error[bit] = (ones[bit] >> np.uint64(lane)) & np.uint64(1)
                _offer(error, np.bool_(False), batch, lanes, lane)
            elif eliminate and (stalled or done):
                lanes.due[lane] = sweeps + max(sweeps // 2, wait)
                done |= _eliminate(code, batch, lanes, lane, tableau, error)
            if done:
                lanes.rows[lane] = IDLE


@kernel
def _eliminate(
    code: Code, batch: Batch, lanes: Lanes, lane: int, tableau: np.ndarray, error: np.ndarray
) -> bool:
    """Say whether the lane is done."""
    row, beliefs = lanes.rows[lane], lanes.ratios[:, lane].copy()
    weights, syndrome = batch.weights[row % len(batch.weights)], batch.syndromes[row]
    outcome = lightest_error(
        code.bit_starts, code.checks, weights, beliefs, syndrome, tableau, error
    )
    if outcome == MET:
        _offer(error, np.bool_(True), batch, lanes, lane)
    elif batch.outcomes[row] != MET:
        batch.outcomes[row] = outcome
    return outcome == IMPOSSIBLE or lanes.ties[lane] == CONFIRMATIONS


@subroutine
def _start(batch: Batch, row: int, lanes: Lanes, lane: int) -> None:
    """A syndrome of zeros needs no lane."""
    syndrome, weights = batch.syndromes[row], batch.weights[row % len(batch.weights)]
    if not syndrome.any():
        batch.outcomes[row] = MET
        return
    for check in range(len(syndrome)):
        lanes.reports[check, lane] = -CERTAIN if syndrome[check] else CERTAIN
    for bit in range(len(weights)):
        lanes.ratios[bit, lane] = weights[bit]
    lanes.rows[lane], lanes.kept[lane], lanes.lightest[lane] = row, 0, np.inf
    lanes.fewest[lane], lanes.ties[lane], lanes.damping[lane] = len(syndrome) + 1, 0, 0


@subroutine
def _sweep(
    code: Code,
    lanes: Lanes,
    heard: np.ndarray,
    told: np.ndarray,
    ones: np.ndarray,
    unmet: np.ndarray,
    width: np.uint64,
) -> None:
    """Then counts each lane's `unmet` checks. A bit's word of `ones` has the lanes that set it."""
    ratios, messages, reports, kept = lanes.ratios, lanes.messages, lanes.reports, lanes.kept
    damping = lanes.damping
    for check in range(len(reports)):
        first, order = code.starts[check], code.starts[check + 1] - code.starts[check]
        for j in range(order):
            bit, pin, row = code.bits[first + j], np.uint64(first + j), np.uint64(j) * width
            for lane in range(width):
                ratios[bit, lane] -= messages[pin, lane] * kept[lane]
                heard[row + lane] = ratios[bit, lane]
        row = np.uint64(order) * width
        for lane in range(width):
            heard[row + lane] = reports[check, lane]
        check_messages(heard, told, order, np.int64(width))
        for j in range(order):
            bit, pin, row = code.bits[first + j], np.uint64(first + j), np.uint64(j) * width
            for lane in range(width):
                message = told[row + lane]
                message += damping[lane] * (messages[pin, lane] - message)
                messages[pin, lane] = message
                ratios[bit, lane] += message
    for lane in range(width):
        kept[lane], unmet[lane] = 1, 0
    for each in range(len(ones)):
        ones[each] = _negative(ratios, each, width)
    for check in range(len(reports)):
        odd = _negative(reports, check, width)
        for each in range(code.starts[check], code.starts[check + 1]):
            odd ^= ones[code.bits[each]]
        while odd:
            unmet[lowest_bit(odd)] += 1
            odd &= odd - np.uint64(1)


@subroutine
def _negative(block: np.ndarray, row: int, width: np.uint64) -> np.uint64:
    word = np.uint32(0)
    for lane in range(np.uint32(width)):
        word = np.uint32(word | np.uint32(np.uint32(block[row, lane] < 0) << lane))
    return np.uint64(word)


@subroutine
def _offer(error: np.ndarray, eliminated: bool, batch: Batch, lanes: Lanes, lane: int) -> None:
    """Keep an error that meets the lane's syndrome, unless it has a lighter one."""
    row, weight = lanes.rows[lane], 0.0
    weights = batch.weights[row % len(batch.weights)]
    for bit in range(len(weights)):
        weight += weights[bit] * error[bit]
    if abs(weight - lanes.lightest[lane]) <= CLOSE * weight:
        lanes.ties[lane] += 1
    elif weight < lanes.lightest[lane]:
        lanes.ties[lane] = 1
    if weight > lanes.lightest[lane] + NEGLIGIBLE:
        return
    lanes.lightest[lane], batch.outcomes[row], batch.eliminated[row] = weight, MET, eliminated
    for byte, word in enumerate(error.view(np.uint64)):
        # The product gathers the low bits of eight bytes in its top byte.
        batch.errors[row, byte] = word * np.uint64(0x0102040810204080) >> np.uint64(56)
