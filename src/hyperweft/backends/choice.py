"""Which back end runs a job."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pkgutil import resolve_name

from hyperweft.backends.interface import Backend
from hyperweft.basics.checks import check_choice
from hyperweft.core.pins import Pins

BACKENDS = {
    "scipy": "hyperweft.backends.scipy_backend:ScipyBackend",
    "numba": "hyperweft.backends.numba_backend:NumbaBackend",
}

# Below these sizes a job is over before Numba has been imported.
SMALL_PINS = 250_000
SMALL_PINS_IF_DIRECT = 1_000_000

_forced: ContextVar[str | None] = ContextVar("backend", default=None)


@contextmanager
def use_backend(name: str | None) -> Iterator[None]:
    """Within the block, run on `"scipy"` or `"numba"`. `None` chooses by size.

    Example:
        >>> with hw.use_backend("scipy"):
        ...     hw.embed(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]])).parameters["backend"]
        'scipy'
    """
    token = _forced.set(None if name is None else check_choice("backend", name, BACKENDS))
    try:
        yield
    finally:
        _forced.reset(token)


def suits_direct_solve(size: int, pins: int) -> bool:
    """Whether factorising a dense matrix of this size beats iterating over the pins."""
    return size <= 500 or size**3 <= 200 * pins


def backend_for(pins: Pins) -> Backend:
    if pins.backend is not None:
        return pins.backend
    return resolve_name(BACKENDS[_forced.get() or _by_size(pins)])(pins)


def local_backend_for(pins: Pins) -> Backend:
    """For pins with entries, which only SciPy and Numba take."""
    name = _forced.get()
    return resolve_name(BACKENDS[name if name in ("scipy", "numba") else _by_size(pins)])(pins)


def _by_size(pins: Pins) -> str:
    direct = suits_direct_solve(min(pins.n_vertices, pins.n_edges), pins.count)
    small = pins.count < (SMALL_PINS_IF_DIRECT if direct else SMALL_PINS)
    return "scipy" if small else "numba"
