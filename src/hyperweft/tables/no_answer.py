"""Numbers that stand for "no answer": 99 on a scale of 1 to 5, or -999 among temperatures."""

from collections.abc import Callable

import numpy as np

NINES = [10**digits - 1 for digits in range(2, 10)]
# Surveys count down from the nines for "does not know" and "refused".
CODES = np.array(
    sorted(
        {sign * (each - less) for each in NINES[:4] for less in (0, 1, 2) for sign in (1, -1)}
        | {sign * each for each in (*NINES, 77, 88, 777, 888, 99.9, 999.9) for sign in (1, -1)}
        | {-7, -8, -9}
    )
)
# A code that only a few cells hold must lie further from the other values than they span.
SPIKE = 3


def no_answer_codes(values: np.ndarray, is_money: Callable[[], bool]) -> tuple[float, ...]:
    """The customary codes that lie far outside the other values."""
    if not np.isin([np.nanmin(values), np.nanmax(values)], CODES).any():
        return ()
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ordinary = np.flatnonzero(~np.isin(distinct, CODES))
    if len(ordinary) < 2:
        return ()
    others = distinct[ordinary[0] : ordinary[-1] + 1]
    if np.mean(np.abs(others) % 10 >= 9) > 0.5:  # Prices.
        return ()
    with np.errstate(over="ignore"):
        span, step = np.ptp(others), np.diff(others).max()
    codes = []
    for side in (slice(ordinary[-1], None), slice(ordinary[0], None, -1)):
        outer, held = distinct[side], counts[side]
        for place, gap in enumerate(np.abs(np.diff(outer)), 1):
            is_spike = held[place:].sum() >= SPIKE and gap > SPIKE * step and gap > span / 5
            has_other_sign = outer[place] < 0 <= outer[place - 1] and gap > min(step, 98)
            # One high count, in a tail that thins out, is no code.
            if gap > span + (step if step <= 1 else span) or is_spike or has_other_sign:
                codes += outer[place:].tolist()
                break
    return tuple(sorted(each for each in codes if not (0 < each < 9_999 and is_money())))
