"""Whether a job fits in memory, judged before it starts."""

from hyperweft.basics.memory import NEGLIGIBLE_BYTES, check_fits
from hyperweft.core.pins import Pins

# Python, with NumPy, Arrow and Numba loaded.
PROCESS_BYTES = 3 * 10**8


def check_job(pins: Pins, columns: int) -> None:
    """Refuse a job that cannot hold a linear solver's blocks of `columns` vectors.

    In memory the estimate is low, so that nothing that could run is refused. On shards it is
    realistic, since the limit there may be one that the user set.
    """
    n, shards = pins.n_vertices, pins.backend
    entries, others = min(columns, n) * n, 16 * pins.n_edges + 50 * n
    if shards is None:
        check_fits(12 * entries + others + 8 * pins.count, "this job")
    elif (vectors := 30 * entries + others) > NEGLIGIBLE_BYTES:
        advice = "shards hold the pins, but vectors over the vertices must fit in this process"
        check_fits(PROCESS_BYTES + vectors, "this job", shards.pool.memory_limit, advice)
