"""The verb `recover`."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

from hyperweft.basics.checks import RandomState, check_choice, check_random_state
from hyperweft.basics.errors import InputError
from hyperweft.core.observations import Edges, Observations, check_noise
from hyperweft.core.results.recovery import Recovery
from hyperweft.recovery.methods import METHODS
from hyperweft.recovery.pipeline import run


def recover(
    edges: Edges | Observations,
    signs: Any = None,
    hints: Any = None,
    method: str = "auto",
    *,
    edge_noise: float | None = None,
    hint_noise: float | None = None,
    hint_scale: float | None = None,
    certify: bool | None = None,
    vertices: Iterable[Any] | None = None,
    random_state: RandomState = 0,
) -> Recovery:
    """Find labels of ±1 from noisy reports of their products over groups of vertices.

    Check `.failed` before using the labels.

    Args:
        edges: Lists of vertex ids, a 2-D array or a `Hypergraph`; or, alone, the `Observations`
            read from a file. A member that is listed twice cancels. For a 0/1 check matrix and
            its syndromes, use `decode`.
        signs: What each edge reports of the product of its members' labels: ±1, or a
            log-likelihood ratio on any scale.
        hints: Such reports of single labels: a mapping from vertex id, or an array with an entry
            for each vertex and 0 for none.
        method: `"auto"`, `"belief-propagation"`, `"spectral"`, `"annealing"`, `"gf2"`,
            `"exhaustive"`, `"relaxation"` or `"label-propagation"`.
        edge_noise: The share of the signs that are wrong. By default it is estimated. With 0
            the labels meet every edge, if any can.
        hint_noise: The same for the hints. With 0 they are known labels.
        hint_scale: In place of `hint_noise`: what a hint is multiplied by to give its true
            log-likelihood ratio. So 1 takes such ratios as they are.
        certify: Whether to seek a proof that no labels fit the edges better. By default only
            quick proofs are tried.
        vertices: The order of the result; it may add vertices that nothing observes.

    Returns:
        A `Recovery`, with `labels` and a `confidence` for each vertex.

    Example:
        >>> hw.recover([[0, 1], [1, 2]], [1, -1], {0: 1}, edge_noise=0.01).labels.tolist()
        [1, 1, -1]

    References:
        Ke and Honorio (2023), Exact inference in high-order structured prediction. ICML 40.
    """
    check_choice("method", method, METHODS)
    edge_noise = None if edge_noise is None else check_noise("edge_noise", edge_noise)
    hint_noise = None if hint_noise is None else check_noise("hint_noise", hint_noise)
    if hint_scale is not None:
        if hint_noise is not None:
            raise InputError("give hint_noise or hint_scale, not both: each fixes the other")
        if not isinstance(hint_scale, Real) or not 0 < float(hint_scale) < math.inf:
            raise InputError(f"hint_scale must be a positive number, not {hint_scale!r}")
    if certify not in (None, True, False):
        raise InputError(f"certify must be True, False or None, not {certify!r}")
    if not isinstance(edges, Observations):
        edges = Observations.of(edges, signs, hints, vertices, are_known=hint_noise == 0)
    elif any(argument is not None for argument in (signs, hints, vertices)):
        raise InputError("Observations hold their own signs, hints and vertices")
    certify = None if certify is None else bool(certify)
    rng = check_random_state(random_state)
    result = run(edges, method, edge_noise, hint_noise, hint_scale, certify, rng)
    return replace(result, data=edges)
