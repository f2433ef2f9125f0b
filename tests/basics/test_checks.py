import numpy as np
import pytest

import hyperweft as hw
from hyperweft.basics.checks import check_between, check_count, check_random_state
from hyperweft.basics.memory import check_fits, parse_size


@pytest.mark.parametrize("value", [0, 1.0, True, "2", None])
def test_a_count_is_a_positive_integer(value):
    with pytest.raises(hw.InputError, match="k must be a whole number"):
        check_count("k", value)


@pytest.mark.parametrize("value", [0, 1, np.nan, np.inf, "0.5"])
def test_bounds_are_strict(value):
    with pytest.raises(hw.InputError, match="above 0 and below 1"):
        check_between("alpha", value, 0, 1)


@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_every_kind_of_seed_repeats(seed):
    first, again, other = (check_random_state(seed(number)).random() for number in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("text", "size"), [("4GB", 4 * 10**9), (" 1.5 gib", 3 * 2**29), ("2m", 2 * 10**6), (77, 77)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


def test_a_job_is_refused_only_past_the_limit():
    check_fits(10**9, "it", limit=10**9)
    with pytest.raises(hw.InputError, match=r"it needs about 1\.10 GB"):
        check_fits(1.1e9, "it", limit=10**9)
