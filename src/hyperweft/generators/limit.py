"""The most that a generator makes."""

from hyperweft.basics.errors import InputError

MOST_NUMBERS = 2 * 10**9


def check_size(numbers: int, what: str) -> None:
    if numbers > MOST_NUMBERS:
        raise InputError(
            f"{what} would take {numbers:,} numbers, over the limit of {MOST_NUMBERS:,}"
        )
