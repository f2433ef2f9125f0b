"""A proof that a signed graph has no negative cut, by packing cycles.

Route the weight of each negative link between its ends, over the positive links and within their
weights. A cut through the negative link also cuts its routes, which pay for it.
"""

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.jit import kernel

# The search gives up after looking at this many links; 10⁹ take about five seconds.
QUICK_LOOKS, MAX_LOOKS = 2 * 10**8, 10**10


def routes_exist(links: sp.csr_array, looks: int = QUICK_LOOKS) -> bool:
    """Whether shortest routes, taken greedily, carry every negative link of a symmetric matrix."""
    pairs = sp.triu(links, format="coo")
    usable = pairs.data > 0
    ends = np.concatenate([pairs.row[usable], pairs.col[usable]]).astype(np.int64)
    order = np.argsort(ends, kind="stable")
    starts = np.searchsorted(ends[order], np.arange(links.shape[0] + 1))
    neighbours, numbers = np.roll(ends, len(ends) // 2)[order], order % max(usable.sum(), 1)
    spare = links.sum(axis=1)
    needy = np.stack([pairs.row[~usable], pairs.col[~usable]], axis=1).astype(np.int64)
    tightest = np.argsort(spare[needy].min(axis=1), kind="stable")
    demands = -pairs.data[~usable][tightest]
    return _route(
        starts, neighbours, numbers, pairs.data[usable], spare, needy[tightest], demands, looks
    )


@kernel
def _route(
    starts: np.ndarray,
    neighbours: np.ndarray,
    numbers: np.ndarray,
    room: np.ndarray,
    spare: np.ndarray,
    needy: np.ndarray,
    demands: np.ndarray,
    looks: int,
) -> bool:
    """`room` is what each link can still carry; `spare`, what a node has beyond its own needs."""
    n, search = len(spare), 0
    # Searches grow from both ends. A node's mark is twice the search's number, plus the end.
    marks, queue = np.zeros(n, np.int64), np.empty(n, np.int64)
    parents, arrivals = np.empty(n, np.int64), np.empty(n, np.int64)
    for i in range(len(demands)):
        while demands[i] > 0:
            search += 1
            for end in range(2):
                node = needy[i, end]
                queue[end], marks[node], parents[node] = node, 2 * search + end, -1
            head, tail, bridge, near, far = 0, 2, -1, 0, 0
            while bridge < 0:
                if head == tail or looks < 0:
                    return False
                near, head = queue[head], head + 1
                looks -= starts[near + 1] - starts[near]
                for k in range(starts[near], starts[near + 1]):
                    far = neighbours[k]
                    if marks[far] == marks[near] or room[numbers[k]] <= 0:
                        continue
                    if marks[far] == marks[near] ^ 1:
                        bridge = numbers[k]
                        break
                    if spare[far] > 0:
                        marks[far], parents[far], arrivals[far] = marks[near], near, numbers[k]
                        queue[tail], tail = far, tail + 1

            amount = min(demands[i], room[bridge])
            for node in (near, far):
                while parents[node] >= 0:
                    amount, node = min(amount, room[arrivals[node]]), parents[node]
            demands[i] -= amount
            room[bridge] -= amount
            for node in (near, far):
                while parents[node] >= 0:
                    room[arrivals[node]] -= amount
                    spare[node] -= 2 * amount
                    node = parents[node]
    return True
