"""The failure probabilities and the degree condition that Ke and Honorio state."""

import math
from numbers import Real

from hyperweft.basics.checks import check_count
from hyperweft.basics.errors import InputError
from hyperweft.structure.uniform import check_order


def epsilon_1(
    phi: float, n: int, p: float, *, order: int, n_edges: int, as_proved: bool = False
) -> float:
    """The paper's formula for the chance that stage one fails. It is no guarantee, and may pass 1.

        2 n^m exp(−(1−2p)² φ^2m / (8 n^m max(|E|, n^(m−1)))) + 16 (1−p) |E| / ((1−2p)² φ^2m)

    It rests on λ₂ ≥ φ^m, which is false. `as_proved` takes 16 p (1−p), as the paper's proof does.

    Returns:
        The formula's value, for expansion `phi`, `n` vertices and edge noise `p`.

    Example:
        >>> hw.structure.epsilon_1(2.0, 20, 0.1, order=4, n_edges=500) > 1
        True

    References:
        Ke and Honorio (2023), Exact inference in high-order structured prediction. ICML 40.
    """
    m, p = check_order(check_count("order", order)), _check_noise("p", p)
    log_n, log_edges = math.log(check_count("n", n, m)), math.log(check_count("n_edges", n_edges))
    if not isinstance(phi, Real) or not 0 <= phi < math.inf:
        raise InputError(f"phi must be a finite number of at least 0, not {phi!r}")
    if phi == 0 or p == 0.5:
        return math.inf
    # In logs, since φ^2m and n^2m overflow long before their ratio does.
    log_signal = 2 * math.log(1 - 2 * p) + 2 * m * math.log(phi)
    decay = _exp(log_signal - m * log_n - max(log_edges, (m - 1) * log_n)) / 8
    factor = 16 * (1 - p) * (p if as_proved else 1)
    return 2 * _exp(m * log_n - decay) + (factor and factor * _exp(log_edges - log_signal))


def epsilon_2(n: int, q: float) -> float:
    """exp(−(1−2q)² n / 2): a bound on the chance that n hints vote for the wrong global sign.

    Returns:
        A probability, for hints that are each wrong with chance `q`.

    Example:
        >>> round(hw.structure.epsilon_2(20, 0.25), 3)
        0.082
    """
    return math.exp(-((1 - 2 * _check_noise("q", q)) ** 2) * check_count("n", n) / 2)


def expander_degree(n: int, order: int) -> float:
    """n (ln n)^(1/2m): how fast the paper needs the d of a d-regular expander to grow.

    Returns:
        The degree, up to a constant factor.

    Example:
        >>> round(hw.structure.expander_degree(100, 4))
        121
    """
    m = check_order(check_count("order", order))
    return check_count("n", n, m) * math.log(n) ** (1 / (2 * m))


def _check_noise(name: str, value: float) -> float:
    if not isinstance(value, Real) or not 0 <= value <= 0.5:
        raise InputError(f"{name} must be a probability from 0 to 0.5, not {value!r}")
    return float(value)


def _exp(power: float) -> float:
    return math.exp(power) if power < 709 else math.inf
