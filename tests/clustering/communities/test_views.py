"""The threaded rewriting of edges, against sets and loops."""

import numpy as np
from numpy.testing import assert_array_equal

import hyperweft as hw
from hyperweft.clustering.communities import views
from hyperweft.clustering.communities.observations import copies
from hyperweft.clustering.communities.patterns import mapped
from hyperweft.core.pins import Pattern

# Long enough to be made in several pieces.
EDGES = hw.generators.planted_partition(5_000, 40_000, 4, edge_sizes=(2, 6))[0].pins.by_edge


def rows(pattern):
    return [each.tolist() for each in np.split(pattern.indices, pattern.starts[1:-1])]


def test_mapped_rows_are_sorted_sets():
    found = mapped(EDGES, lambda members, _: members % 7 - 1, 6)
    assert rows(found) == [sorted({v % 7 - 1 for v in row} - {-1}) for row in rows(EDGES)]


def test_halves_part_members_by_how_unusual_their_weights_are():
    rng = np.random.default_rng(0)
    is_high = rng.random(len(EDGES.indices)) < 0.5
    weights = 1e30 * (rng.random(5_000)[EDGES.indices] + 10 * is_high)
    halves = rows(views._halves(EDGES, weights))
    sides = np.split(is_high, EDGES.starts[1:-1])
    for row, high, above, below in zip(rows(EDGES), sides, halves[::2], halves[1::2], strict=True):
        assert sorted(above + below) == row
        if 2 * high.sum() == len(row) == 2:
            assert above == np.compress(high, row).tolist()


def test_each_source_links_to_a_target_of_each_of_its_edges():
    sources = Pattern.of_rows(np.array([0, 2, 3, 4]), np.array([0, 1, 0, 2]), 6)
    targets = Pattern.of_rows(np.array([0, 1, 3, 3]), np.array([3, 4, 5]), 6)
    draws = [rows(views._links(sources, targets, np.random.default_rng(s))) for s in range(20)]
    assert {tuple(each[0]) for each in draws} == {(3, 4), (3, 5)}
    assert all(each[1:] == [[3], [], [], [], []] for each in draws)


def test_copies_point_to_their_originals():
    later, firsts = copies(np.array([0.5, 0, 0.25, 0.5, 0, np.nextafter(0.5, 1), 0.25, 0.5]))
    assert_array_equal([later, firsts], [[3, 6, 7], [0, 2, 0]])
