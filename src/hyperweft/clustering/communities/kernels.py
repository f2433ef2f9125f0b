"""The search's passes over the pins.

Each edge has a *record*: a header, and then a (cluster, count) row for each cluster among its
members. A vertex learns all that an edge has to say from one cache miss. A record holds only the
`LONGEST` commonest clusters, so no pass costs the square of an edge's size.

No kernel makes an array, since that would double the time to compile them.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, int64, uint64

from hyperweft.backends.jit import lean_kernel, prefetch, subroutine

Array = np.ndarray

LONGEST = 32
AHEAD = 64
# The cache holds the figures of so many clusters.
CACHED = 30_000
# Counts below this have pulls of their own. In a larger edge, all pull alike.
PULLS = 16
# Histograms have eight bins an octave, from 2^-16 to 2^48: the leading bits of a float32.
BINS, FIRST_BIN = 512, (127 - 16) * 8
# A cluster this many nats behind the best is never drawn.
NEGLIGIBLE = 20.0
# Whole numbers add up to the same total however they are shared among threads.
NAT = 2**20
# The library's log and exp would cost more than the rest of a pin's work. These are chords, 64 to
# an octave and 64 to a nat, and right to 3e-5.
_KNOTS = (np.arange(127 * 64, 167 * 64 + 1, dtype=np.int32) << 17).view(np.float32).astype(float)
_SLOPES = np.diff(np.log(_KNOTS)) / np.diff(_KNOTS)
LOGS = np.column_stack([_SLOPES, np.log(_KNOTS[:-1]) - _SLOPES * (_KNOTS[:-1] - 1)]).astype("f")
DECAYS = np.append(np.exp(np.arange(64 * NEGLIGIBLE) / -64), 0).astype("f")


class Records(NamedTuple):
    """A header row holds `used | room << 8 | kind << 16`, and the edge's weight."""

    rows: Array
    reals: Array
    """`rows`, seen as float32."""
    vertex_starts: Array
    places: Array
    """Vertex by vertex, the header row of each edge."""


class Clusters(NamedTuple):
    labels: Array
    sizes: Array
    shares: Array
    """Clusters by layers: p, the total of the members' `appeal`."""
    appeal: Array
    """Vertices by layers: θ."""
    layers: Array
    """The layer of each kind of edge."""
    cohesion: Array
    """1/α for each kind of edge."""


class Tally(NamedTuple):
    """A thread's room to work, with a place for each cluster. `scores` is left at zero."""

    scores: Array
    touched: Array
    odds: Array

    @classmethod
    def of(cls, k: int) -> "Tally":
        return cls(np.zeros(k, np.float32), np.empty(k + 1, np.int32), np.empty(k + 1, np.float32))


@subroutine
def _uniform(key: int) -> float:
    """By SplitMix64. A draw depends on its key alone, and so not on the threads."""
    bits = uint64(key) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> uint64(31))) >> uint64(11)) * 2.0**-53


@subroutine
def _log1p(value: float) -> float:
    """Of a float32 from 0 up."""
    value = min(value, float32(1e12))
    chord = uint64((np.float32(value + float32(1)).view(np.int32) >> 17) - 127 * 64)
    chord = min(chord, uint64(len(LOGS) - 1))
    return LOGS[chord, 0] * value + LOGS[chord, 1]


@subroutine
def _bin(value: float) -> int:
    return uint64(min(max((np.float32(value).view(np.int32) >> 20) - FIRST_BIN, 0), BINS - 1))


@lean_kernel
def survey(
    starts: Array,
    members: Array,
    first: int,
    stop: int,
    edges: tuple[Array, Array, Array],
    records: Records,
    clusters: Clusters,
    tally: Tally,
    inside: Array,
    histograms: Array,
    copies: Array,
) -> None:
    """Write the records, from the `edges`' weights, kinds and header rows.

    Add to the model's histograms of x and y, flattened, and to each cluster's Σ s and Σ s², where
    s = x/(α + x) is the chance that a member was drawn because of the earlier ones. `inside`
    has zeros, in which to add up each cluster's members and appeal.
    """
    labels, _, shares, appeal, layers, cohesion = clusters
    (weights, kinds, headers), (rows, reals, _, _) = edges, records
    present, last = tally.touched, uint64(len(members) - 1)
    is_crowded = len(shares) > CACHED
    for edge in range(uint64(first), uint64(stop)):
        weight, kind, header = weights[edge], uint64(kinds[edge]), uint64(headers[edge])
        if weight == 0:
            continue
        start, layer, xs = starts[edge], uint64(layers[kind]), kind * uint64(4 * BINS)
        size, used, taken, blocked = starts[edge + uint64(1)] - start, int64(0), 0.0, 0.0
        # The model takes members in a random order; half the edges go backwards.
        backwards = (members[uint64(start)] ^ members[uint64(start + size - 1)]) & 1
        for drawn in range(size):
            coming = members[min(uint64(start + drawn + AHEAD), last)]
            prefetch(labels, coming)
            prefetch(appeal, coming)
            if is_crowded:
                soon = labels[uint64(members[min(uint64(start + drawn + AHEAD // 2), last)])]
                prefetch(shares, soon)
                prefetch(inside, soon)
                prefetch(copies, soon)
            vertex = uint64(members[uint64(start + (size - 1 - drawn if backwards else drawn))])
            cluster, own = uint64(labels[vertex]), appeal[vertex, layer]
            count, mass = inside[cluster, 0], inside[cluster, 1]
            inverse = float32(1) / shares[cluster, layer]
            if drawn:
                x, y = count * inverse, float32(max(drawn - blocked, 0.0) / max(1 - taken, 1e-6))
                at, other = xs + uint64(2) * _bin(x), xs + uint64(2) * (uint64(BINS) + _bin(y))
                histograms[at] += weight
                histograms[at + uint64(1)] += weight * x
                histograms[other] += weight
                histograms[other + uint64(1)] += weight * y
                chance = x * cohesion[kind] / (float32(1) + x * cohesion[kind])
                copies[cluster, layer, 0] += weight * chance
                copies[cluster, layer, 1] += weight * chance * chance
            present[uint64(used)] = cluster
            used += count == 0
            taken += own
            blocked += (mass + own * (count + float32(1))) * inverse
            inside[cluster, 0], inside[cluster, 1] = count + float32(1), mass + own
        if used > LONGEST:
            _commonest_first(used, inside, tally)
        kept, covered = min(used, LONGEST), 0.0
        for place in range(uint64(used)):
            cluster = uint64(present[place])
            if place < LONGEST:
                row = header + place + uint64(1)
                rows[row, 0], rows[row, 1] = cluster, inside[cluster, 0]
                covered += inside[cluster, 0]
            inside[cluster, 0] = inside[cluster, 1] = 0
        rows[header, 0] = kept | min(size, LONGEST) << 8 | kinds[edge] << 16
        reals[header, 1] = weight * covered / size


@subroutine
def _commonest_first(used: int, inside: Array, tally: Tally) -> None:
    """Ties fall the same way in every edge, so that edges with like members keep like clusters."""
    _, present, keys = tally
    for place in range(uint64(used)):
        keys[place] = inside[uint64(present[place]), 0] + _uniform(present[place] + 1)
    for place in range(uint64(LONGEST)):
        best, highest = place, keys[place]
        for other in range(place, uint64(used)):
            if keys[other] > highest:
                best, highest = other, keys[other]
        keys[best] = keys[place]
        present[place], present[best] = present[best], present[place]


@subroutine
def _prefetch_edges(
    records: Records, clusters: Clusters, tally: Tally, vertices: Array, turn: int
) -> tuple[int, int]:
    """In stages, each of which finds the addresses of the next.

    A burst of misses would stall. So it returns the first and last of some pins whose records
    the caller is to prefetch, one for each pin of this turn's vertex.
    """
    (rows, _, starts, places), last, one = records, uint64(len(vertices) - 1), uint64(1)
    prefetch(starts, vertices[min(uint64(turn + 16), last)])
    later = starts[uint64(vertices[min(uint64(turn + 8), last)])]
    prefetch(places, later)
    prefetch(places, later + 15)
    soon = uint64(vertices[min(uint64(turn + 4), last)])
    first, stop, now = uint64(starts[soon]), uint64(starts[soon + one]), uint64(vertices[turn])
    for pin in range(first + uint64(starts[now + one] - starts[now]), stop):
        _prefetch_record(records, pin)
    if len(clusters.shares) > CACHED:
        soon = uint64(vertices[min(uint64(turn + 1), last)])
        for pin in range(uint64(starts[soon]), uint64(starts[soon + one])):
            header = uint64(places[pin])
            for row in range(header + one, header + uint64(1 + (rows[header, 0] & 255))):
                prefetch(clusters.shares, rows[row, 0])
                prefetch(clusters.sizes, rows[row, 0])
                prefetch(tally.scores, rows[row, 0])
    return first, max(stop, one) - one


@subroutine
def _prefetch_record(records: Records, pin: int) -> None:
    prefetch(records.rows, records.places[pin])
    prefetch(records.rows, records.places[pin] + 3)


@lean_kernel
def choose(
    vertices: Array,
    records: Records,
    clusters: Clusters,
    tally: Tally,
    model: tuple[Array, Array],
    rule: tuple[int, bool, bool, bool, Array],
    moves: Array,
    marginals: tuple[Array, Array],
) -> tuple[int, int]:
    """Give each vertex its likeliest cluster, or a draw, given where all the others are.

    `model` is the pull for each kind of edge and count, per member; and for each layer the field
    that makes up for a vertex's own part in a cluster's share. `rule` is a seed; whether to draw;
    whether clusters are equally likely whatever their size; whether each vertex moves at once; and
    `spare` for `admit`. Unless `marginals` has no columns, the probabilities are added to it.

    Returns how many rows of `moves` now hold a vertex, its cluster and its choice; and, unless it
    draws, −log of the choices' probability, times `NAT`.
    """
    rows, reals, starts, places = records
    labels, sizes, shares, appeal, layers, _ = clusters
    (pulls, fields), (seed, draw, even, at_once, spare), (scores, touched, odds) = (
        model,
        rule,
        tally,
    )
    n, one, moved, doubt = len(labels), uint64(1), uint64(0), 0
    for turn in range(len(vertices)):
        coming = vertices[uint64(min(turn + 12, len(vertices) - 1))]
        prefetch(labels, coming)
        prefetch(appeal, coming)
        prefetch(marginals[0], coming)
        prefetch(marginals[1], coming)
        ahead, last = _prefetch_edges(records, clusters, tally, vertices, turn)
        vertex = uint64(vertices[uint64(turn)])
        home, count = labels[vertex], uint64(0)
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + one])):
            _prefetch_record(records, min(ahead, last))
            header, ahead = uint64(places[pin]), ahead + one
            kind, weight = uint64(rows[header, 0] >> 16), reals[header, 1]
            layer = uint64(layers[kind])
            own, theirs, by_count = appeal[vertex, layer], shares[:, layer], pulls[kind]
            for row in range(header + one, header + uint64(1 + (rows[header, 0] & 255))):
                cluster, away = uint64(rows[row, 0]), _differs(rows[row, 0], home)
                others = rows[row, 1] - 1 + away
                pull = max(float32(others), float32(0)) * by_count[uint64(others & PULLS - 1)]
                gain = weight * _log1p(pull / (theirs[cluster] + float32(away) * own))
                touched[count] = cluster
                count += uint64(scores[cluster] == 0)
                scores[cluster] += gain + float32(1e-20)

        top, elsewhere = float32(0), n - 1
        for place in range(count):
            cluster = uint64(touched[place])
            score = scores[cluster]
            for layer in range(uint64(shares.shape[1])):
                own = appeal[vertex, layer]
                share = shares[cluster, layer] + float32(_differs(touched[place], home)) * own
                score += fields[layer] * own * own / share
            odds[place], top = score, max(top, score)
        total, choice, highest = float32(0), home, float32(0)
        for place in range(count):
            at_home = touched[place] == home
            prior = 1 if even else sizes[uint64(touched[place])] - at_home
            elsewhere -= prior
            steps = float32(64) * min(top - odds[place], float32(NEGLIGIBLE))
            step = min(uint64(np.int32(steps)), uint64(len(DECAYS) - 1))
            chance = DECAYS[step] * (float32(1) - (steps - float32(step)) * float32(0.0155))
            odds[place] = chance = float32(prior) * chance
            total += chance
            if not draw and chance > highest * (1 - 1e-6 * at_home):
                choice, highest = touched[place], chance

        # The clusters that no edge speaks for are stood for by one of them, drawn by the prior.
        key, listed = seed + 64 * int64(vertex), count
        if elsewhere > 0 and top < NEGLIGIBLE + 10:
            for attempt in range(1, 64):
                other = labels[uint64(_uniform(key + attempt) * n)]
                if scores[uint64(other)] == 0:
                    touched[count], odds[count] = other, elsewhere * math.exp(-top)
                    total, highest = total + odds[count], max(highest, odds[count])
                    listed += one
                    break
        remaining = total * float32(_uniform(key)) if draw else float32(-1)
        for place in range(listed):
            scores[uint64(touched[place])] = 0
            choice = touched[place] if remaining >= 0 and odds[place] > 0 else choice
            remaining -= odds[place]
        if not draw:
            against = (total - highest) / highest if total else float32(1e4)
            doubt += int(NAT * _log1p(min(against, float32(1e4))))
        if marginals[0].shape[1] and total > 0:
            _remember(marginals, vertex, tally, listed, total)
        if choice != home and (not at_once or _admit(vertex, choice, clusters, spare)):
            moves[moved, 0], moves[moved, 1], moves[moved, 2] = vertex, home, choice
            moved += one
            if at_once:
                _recount(vertex, home, choice, records, uint64(0), uint64(len(rows)))
    return int64(moved), doubt


@subroutine
def _differs(a: int, b: int) -> int:
    """0 or 1. A comparison would become a branch, which no processor can predict."""
    return (int64(a ^ b) + 0x7FFFFFFF) >> 31


@subroutine
def _remember(
    marginals: tuple[Array, Array], vertex: int, tally: Tally, listed: int, total: float
) -> None:
    """Add to a vertex's short list of clusters, if need be in place of lighter ones."""
    (best, masses), (slots, touched, odds) = marginals, tally
    width, least = uint64(best.shape[1]), float32(1e-4)
    for slot in range(width):
        if masses[vertex, slot] > 0:
            slots[uint64(best[vertex, slot])] = int64(slot) + 1
    for place in range(listed):
        odds[place] /= total
        known = int64(slots[uint64(touched[place])])
        if known:
            masses[vertex, uint64(known - 1)] += odds[place]
            odds[place] = 0
    for slot in range(width):
        if masses[vertex, slot] > 0:
            slots[uint64(best[vertex, slot])] = 0
    for place in range(listed):
        if odds[place] > least:
            lightest = uint64(0)
            for slot in range(width):
                if masses[vertex, slot] < masses[vertex, lightest]:
                    lightest = uint64(slot)
            least = max(least, masses[vertex, lightest])
            if odds[place] > least:
                best[vertex, lightest], masses[vertex, lightest] = touched[place], odds[place]


@subroutine
def _admit(vertex: int, new: int, clusters: Clusters, spare: Array) -> bool:
    labels, sizes, shares, appeal, _, _ = clusters
    old, joined = uint64(labels[vertex]), uint64(new)
    if sizes[old] == 1:
        if spare[0] <= 0:
            return False
        spare[0] -= 1
    labels[vertex] = new
    sizes[old] -= 1
    sizes[joined] += 1
    for layer in range(uint64(shares.shape[1])):
        shares[old, layer] = max(shares[old, layer] - appeal[vertex, layer], 1e-12)
        shares[joined, layer] += appeal[vertex, layer]
    return True


@subroutine
def _recount(vertex: int, old: int, new: int, records: Records, first: int, stop: int) -> None:
    (rows, _, starts, places), one = records, uint64(1)
    for pin in range(uint64(starts[vertex]), uint64(starts[vertex + one])):
        header = uint64(places[pin])
        if header < first or header >= stop:
            continue
        used, room = uint64(rows[header, 0] & 255), uint64(rows[header, 0] >> 8 & 255)
        free, found = header + one + used if used < room else uint64(0), False
        for row in range(header + one, header + one + used):
            rows[row, 1] += (rows[row, 0] == new) - (rows[row, 0] == old)
            found |= rows[row, 0] == new
            free = row if rows[row, 1] <= 0 else free
        if free and not found:
            rows[free, 0], rows[free, 1] = new, 1
            rows[header, 0] += free > header + used


@lean_kernel
def admit(moves: Array, clusters: Clusters, spare: Array) -> int:
    """Change the labels, and keep the `moves` that were made at the front. Returns how many.

    `spare[0]` more clusters may empty. After that, the last member of a cluster stays.
    """
    made = 0
    for turn in range(len(moves)):
        soon = min(turn + 12, len(moves) - 1)
        prefetch(clusters.labels, moves[soon, 0])
        prefetch(clusters.appeal, moves[soon, 0])
        for column in range(3):
            prefetch(clusters.sizes, moves[soon, column])
            prefetch(clusters.shares, moves[soon, column])
            moves[made, column] = moves[turn, column]
        made += _admit(uint64(moves[turn, 0]), moves[turn, 2], clusters, spare)
    return made


@lean_kernel
def recount(moves: Array, records: Records, first: int, stop: int) -> None:
    """Bring the records that start in a range of rows up to date with some moves."""
    (rows, _, starts, places), last = records, len(moves) - 1
    for turn in range(len(moves)):
        prefetch(starts, moves[min(turn + 24, last), 0])
        prefetch(places, starts[moves[min(turn + 12, last), 0]])
        soon = moves[min(turn + 6, last), 0]
        for pin in range(uint64(starts[soon]), uint64(starts[soon + 1])):
            prefetch(rows, min(max(int64(places[pin]), first), stop))
        vertex, old, new = uint64(moves[turn, 0]), moves[turn, 1], moves[turn, 2]
        _recount(vertex, old, new, records, uint64(first), uint64(stop))


@lean_kernel
def partners(
    first: int,
    stop: int,
    members: tuple[Array, Array],
    records: Records,
    clusters: Clusters,
    tally: Tally,
    losses: Array,
    found: Array,
    gains: Array,
) -> None:
    """For each cluster, the neighbour whose merging with it saves most, and how many nats.

    `members` has the vertices in the order of their clusters, and where each cluster starts.
    `losses` holds, by cluster and layer, the number and mean chance of its copies, and what it
    gains from members that cannot repeat.
    """
    (rows, reals, starts, places), (order, bounds) = records, members
    (_, _, shares, _, layers, cohesion), (scores, touched, _), one = clusters, tally, uint64(1)
    for home in range(uint64(first), uint64(stop)):
        count = uint64(0)
        for turn in range(bounds[home], bounds[home + one]):
            ahead, last = _prefetch_edges(records, clusters, tally, order, turn)
            vertex = uint64(order[uint64(turn)])
            for pin in range(uint64(starts[vertex]), uint64(starts[vertex + one])):
                _prefetch_record(records, min(ahead, last))
                header, ahead = uint64(places[pin]), ahead + one
                kind, ours = uint64(rows[header, 0] >> 16), 1
                layer, end = uint64(layers[kind]), header + uint64(1 + (rows[header, 0] & 255))
                for row in range(header + one, end):
                    ours = max(ours, rows[row, 1] * (uint64(rows[row, 0]) == home))
                weight, alpha = reals[header, 1] / float32(ours), float32(1) / cohesion[kind]
                for row in range(header + one, end):
                    cluster, theirs = uint64(rows[row, 0]), rows[row, 1]
                    if cluster != home and theirs > 0:
                        prior = (shares[home, layer] + shares[cluster, layer]) * alpha
                        touched[count] = cluster
                        count += uint64(scores[cluster] == 0)
                        scores[cluster] += weight * _joined(ours, theirs, prior) + float32(1e-20)
        best, highest = home, -np.inf
        for place in range(count):
            other = uint64(touched[place])
            gain, scores[other] = scores[other], 0
            for layer in range(uint64(shares.shape[1])):
                part = shares[other, layer] / (shares[home, layer] + shares[other, layer])
                for cluster, lost in ((home, part), (other, float32(1) - part)):
                    chance = losses[cluster, layer, 1] * lost
                    gain -= losses[cluster, layer, 0] * _log1p(chance / (float32(1) - chance))
                    gain -= losses[cluster, layer, 2] * lost
            if gain > highest:
                best, highest = other, gain
        found[home], gains[home] = best, highest


@subroutine
def _joined(ours: int, theirs: int, prior: float) -> float:
    """log of (prior + theirs)(prior + theirs + 1)… over prior·(prior + 1)…, to `ours` terms."""
    few, many = min(ours, theirs), float32(max(ours, theirs))
    total, done = _log1p(many / prior), 1
    while done < few:  # Later terms vary slowly, so the middle one of a run stands for them all.
        run = min(1 + done // 3, few - done)
        total += float32(run) * _log1p(many / (prior + float32(done + (run - 1) / 2)))
        done += run
    return total


@lean_kernel
def pair_off(order: Array, found: Array, sizes: Array, most: int, targets: Array) -> None:
    """Replace the -1 in `targets` of each cluster that merges by where it goes.

    A gain holds for two clusters, or for a small one and a large.
    """
    for cluster in order:
        other = found[cluster]
        is_free = targets[other] < 0
        if most and targets[cluster] < 0 and (is_free or 4 * sizes[cluster] < sizes[other]):
            targets[cluster] = targets[other] = other if is_free else targets[other]
            most -= 1


@lean_kernel
def plurality(
    starts: Array, members: Array, first: int, stop: int, labels: Array, inside: Array, found: Array
) -> None:
    """Each edge's commonest label, or -1. A tie goes to the highest. `inside` is all zeros."""
    last = uint64(len(members) - 1)
    for edge in range(uint64(first), uint64(stop)):
        best, pins = 0, range(uint64(starts[edge]), uint64(starts[edge + uint64(1)]))
        for pin in pins:
            prefetch(labels, members[min(pin + uint64(AHEAD), last)])
            label = labels[uint64(members[pin])] + 1
            inside[uint64(label)] += label > 0
            best = max(best, int64(inside[uint64(label)]) << 32 | label)
        for pin in pins:
            inside[uint64(labels[uint64(members[pin])] + 1)] = 0
        found[edge] = (best & 0xFFFFFFFF) - 1
