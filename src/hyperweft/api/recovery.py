"""The verb `recover`."""

from collections.abc import Iterable
from dataclasses import replace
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
    certify: bool | None = None,
    vertices: Iterable[Any] | None = None,
    random_state: RandomState = 0,
) -> Recovery:
    """Find labels of ±1 from noisy reports of their products over groups of vertices.

    Check `.failed` before using the labels.

    Args:
        edges: Lists of vertex ids, a 2-D array or a `Hypergraph`; or, alone, the `Observations`
            read from a file. A member that is listed twice cancels.
        signs: What each edge reports of the product of its members' labels: ±1, or a
            log-likelihood ratio on any scale.
        hints: Such reports of single labels: a mapping from vertex id, or an array with an entry
            for each vertex and 0 for none.
        method: `"auto"`, `"belief-propagation"`, `"spectral"`, `"annealing"`, `"gf2"`,
            `"exhaustive"`, `"relaxation"` or `"label-propagation"`.
        edge_noise: The share of the signs that are wrong. By default it is estimated.
        hint_noise: The same for the hints. With 0 they are known labels.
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
    if certify not in (None, True, False):
        raise InputError(f"certify must be True, False or None, not {certify!r}")
    if not isinstance(edges, Observations):
        edges = Observations.of(edges, signs, hints, vertices)
    elif any(argument is not None for argument in (signs, hints, vertices)):
        raise InputError("Observations hold their own signs, hints and vertices")
    certify = None if certify is None else bool(certify)
    result = run(edges, method, edge_noise, hint_noise, certify, check_random_state(random_state))
    return replace(result, data=edges)
