"""The search's passes over the pins.

Each edge has a *record*: a header, and then a (cluster, count) row for each cluster among its
members. A vertex learns all that an edge has to say from one cache miss. A record holds only the
`LONGEST` commonest clusters, so no pass costs the square of an edge's size.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from hyperweft.backends.jit import kernel, prefetch

Array = np.ndarray

LONGEST = 32
AHEAD = 64
# Histograms have eight bins an octave, from 2^-16 to 2^48: the leading bits of a float32.
BINS, FIRST_BIN = 512, (127 - 16) * 8
# A cluster this many nats behind the best is never drawn.
NEGLIGIBLE = 20.0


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


@kernel
def scrambled(key: int) -> int:
    """SplitMix64. A draw depends on its key alone, and so not on the threads."""
    bits = uint64(key) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@kernel
def _uniform(key: int) -> float:
    return (scrambled(key) >> uint64(11)) * 2.0**-53


@kernel
def _log(value: float) -> float:
    """To single precision, and inlined: a call to the library's would cost as much as the pin."""
    bits = np.float32(value).view(np.int32)
    octave = (bits - 0x3F3504F3) >> 23  # Leaves a factor from 1/√2 to √2.
    rest = np.int32(bits - (octave << 23)).view(np.float32)
    t = (rest - float32(1)) / (rest + float32(1))
    series = float32(2) + t * t * (
        float32(2 / 3) + t * t * (float32(2 / 5) + t * t * float32(2 / 7))
    )
    return float32(octave) * float32(0.6931471805599453) + t * series


@kernel
def _bin(value: float) -> int:
    return uint64(min(max((np.float32(value).view(np.int32) >> 20) - FIRST_BIN, 0), BINS - 1))


@kernel
def survey(
    starts: Array,
    members: Array,
    first: int,
    stop: int,
    weights: Array,
    kinds: Array,
    headers: Array,
    records: Records,
    clusters: Clusters,
) -> tuple[Array, Array]:
    """Write the records. Return the model's histograms of x and y, and each cluster's Σ s and Σ s².

    s = x/(α + x) is the chance that a member was drawn because of the earlier ones.
    """
    labels, sizes, shares, appeal, layers, cohesion = clusters
    rows, reals = records.rows, records.reals
    k, last = len(sizes), uint64(len(members) - 1)
    histograms = np.zeros((len(layers), 2, BINS, 2))
    copies = np.zeros((k, shares.shape[1], 2), np.float32)
    inside, present = np.zeros((k, 2), np.float32), np.empty(k + 1, np.int32)
    for edge in range(first, stop):
        weight, kind, header = weights[edge], uint64(kinds[edge]), uint64(headers[edge])
        if weight == 0:
            continue
        start, size, layer = starts[edge], starts[edge + 1] - starts[edge], uint64(layers[kind])
        used, taken, blocked = 0, 0.0, 0.0
        # The model takes members in a random order; half the edges go backwards.
        backwards = (members[start] ^ members[start + size - 1]) & 1
        for drawn in range(size):
            coming = members[min(uint64(start + drawn + AHEAD), last)]
            prefetch(labels, coming)
            prefetch(appeal, coming)
            vertex = uint64(members[uint64(start + (size - 1 - drawn if backwards else drawn))])
            cluster, own = uint64(labels[vertex]), appeal[vertex, layer]
            count, mass = inside[cluster, 0], inside[cluster, 1]
            inverse = float32(1) / shares[cluster, layer]
            if drawn:
                x, y = count * inverse, max(drawn - blocked, 0.0) / max(1 - taken, 1e-6)
                histograms[kind, 0, _bin(x), 0] += weight
                histograms[kind, 0, _bin(x), 1] += weight * x
                histograms[kind, 1, _bin(y), 0] += weight
                histograms[kind, 1, _bin(y), 1] += weight * y
                chance = x * cohesion[kind] / (float32(1) + x * cohesion[kind])
                copies[cluster, layer, 0] += weight * chance
                copies[cluster, layer, 1] += weight * chance * chance
            present[uint64(used)] = cluster
            used += count == 0
            taken += own
            blocked += (mass + own * (count + 1)) * inverse
            inside[cluster, 0], inside[cluster, 1] = count + 1, mass + own
        if used > LONGEST:
            _commonest_first(present[:used], inside)
        kept, covered = min(used, LONGEST), 0.0
        for place in range(used):
            cluster = uint64(present[place])
            if place < kept:
                row = header + uint64(1 + place)
                rows[row, 0], rows[row, 1] = cluster, inside[cluster, 0]
                covered += inside[cluster, 0]
            inside[cluster, 0] = inside[cluster, 1] = 0
        rows[header, 0] = kept | min(size, LONGEST) << 8 | kinds[edge] << 16
        reals[header, 1] = weight * covered / size
    return histograms, copies


@kernel
def _commonest_first(present: Array, inside: Array) -> None:
    """Ties fall the same way in every edge, so that edges with like members keep like clusters."""
    keys = np.empty(len(present))
    for place in range(len(present)):
        keys[place] = inside[present[place], 0] + _uniform(present[place] + 1)
    for place in range(LONGEST):
        best = place + keys[place:].argmax()
        keys[best] = keys[place]
        present[place], present[best] = present[best], present[place]


@kernel
def _prefetch_edges(rows: Array, starts: Array, places: Array, soon: int, later: int) -> None:
    last = len(starts) - 2
    prefetch(places, starts[min(later, last)])
    prefetch(places, starts[min(later, last)] + 15)
    for pin in range(uint64(starts[min(soon, last)]), uint64(starts[min(soon, last) + 1])):
        prefetch(rows, places[pin])
        prefetch(rows, places[pin] + 3)


@kernel
def choose(
    vertices: Array,
    records: Records,
    clusters: Clusters,
    model: tuple[Array, Array],
    rule: tuple[int, bool, bool, bool, Array],
    choices: Array,
    marginals: tuple[Array, Array],
) -> None:
    """Give each vertex its likeliest cluster, or a draw, given where all the others are.

    `model` is the pull per member for each kind of edge and count; and for each layer the field
    that makes up for a vertex's own part in a cluster's share. `rule` is a seed; whether to draw;
    whether clusters are equally likely whatever their size; whether each vertex moves at once; and
    `spare` for `move`.
    Unless `marginals` has no columns, the probabilities are added to it.
    """
    rows, reals, starts, places = records
    labels, sizes, shares, appeal, layers, _ = clusters
    (pulls, fields), most = model, model[0].shape[1] - 1
    seed, draw, even, at_once, spare = rule
    k, n, last = len(sizes), len(labels), len(vertices) - 1
    scores, touched = np.zeros(k, np.float32), np.empty(k + 1, np.int32)
    odds, (best, masses) = np.empty(k + 1), marginals
    for turn in range(len(vertices)):
        prefetch(starts, vertices[min(turn + 12, last)])
        prefetch(labels, vertices[min(turn + 12, last)])
        prefetch(appeal, vertices[min(turn + 12, last)])
        soon, later = vertices[min(turn + 3, last)], vertices[min(turn + 6, last)]
        _prefetch_edges(rows, starts, places, soon, later)
        vertex = uint64(vertices[turn])
        home, count = labels[vertex], 0
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + uint64(1)])):
            header = uint64(places[pin])
            kind, weight = uint64(rows[header, 0] >> 16), reals[header, 1]
            layer = uint64(layers[kind])
            own = appeal[vertex, layer]
            for row in range(header + uint64(1), header + uint64(1 + (rows[header, 0] & 255))):
                cluster, at_home = uint64(rows[row, 0]), rows[row, 0] == home
                others = rows[row, 1] - at_home
                if others > 0:
                    share = shares[cluster, layer] + (float32(0) if at_home else own)
                    touched[uint64(count)] = cluster
                    count += scores[cluster] == 0
                    pull = float32(others) * pulls[kind, uint64(min(others, most))]
                    gain = weight * _log(float32(1) + pull / share)
                    scores[cluster] += gain + float32(1e-20)

        top, elsewhere = 0.0, n - 1
        for place in range(count):
            cluster = uint64(touched[place])
            at_home = touched[place] == home
            score = scores[cluster]
            for layer in range(shares.shape[1]):
                own = appeal[vertex, layer]
                share = shares[cluster, layer] + (float32(0) if at_home else own)
                score += fields[layer] * own * own / share
            odds[place], top = score, max(top, score)
        total, choice, highest = 0.0, home, 0.0
        for place in range(count):
            cluster = uint64(touched[place])
            prior = 1 if even else sizes[cluster] - (touched[place] == home)
            elsewhere -= prior
            gap = odds[place] - top
            odds[place] = prior * math.exp(float32(gap)) if gap > -NEGLIGIBLE else 0.0
            total += odds[place]
            if odds[place] > highest * (1 - 1e-6 * (touched[place] == home)):
                choice, highest = touched[place], odds[place]

        # The clusters that no edge speaks for are stood for by one of them, drawn by the prior.
        key, listed = seed + 64 * np.int64(vertex), count
        if elsewhere > 0 and top < NEGLIGIBLE + 10:
            for attempt in range(1, 64):
                other = labels[int(_uniform(key + attempt) * n)]
                if scores[other] == 0:
                    touched[count], odds[count] = other, elsewhere * math.exp(-top)
                    total += odds[count]
                    listed += 1
                    break
        for place in range(count):
            scores[uint64(touched[place])] = 0
        if draw:
            remaining = total * _uniform(key)
            for place in range(listed):
                remaining -= odds[place]
                if remaining < 0:
                    choice = touched[place]
                    break
        if best.shape[1]:
            for place in range(listed):
                if odds[place] > 1e-4 * total:
                    _remember(best, masses, vertex, touched[place], odds[place] / total)
        choices[turn] = choice
        if at_once and choice != home:
            move(vertices[turn : turn + 1], choices[turn : turn + 1], records, clusters, spare)


@kernel
def _remember(best: Array, masses: Array, vertex: int, cluster: int, mass: float) -> None:
    """Add to a vertex's short list of clusters, if need be in place of a lighter one."""
    lightest = 0
    for slot in range(best.shape[1]):
        if best[vertex, slot] == cluster:
            masses[vertex, slot] += mass
            return
        if masses[vertex, slot] < masses[vertex, lightest]:
            lightest = slot
    if mass > masses[vertex, lightest]:
        best[vertex, lightest], masses[vertex, lightest] = cluster, mass


@kernel
def move(
    vertices: Array, choices: Array, records: Records, clusters: Clusters, spare: Array
) -> None:
    """`spare[0]` more clusters may empty. After that, the last member of a cluster stays."""
    rows, _, starts, places = records
    labels, sizes, shares, appeal, _, _ = clusters
    last = len(vertices) - 1
    for turn in range(len(vertices)):
        if turn < last:
            soon, later = vertices[min(turn + 3, last)], vertices[min(turn + 6, last)]
            prefetch(starts, vertices[min(turn + 12, last)])
            _prefetch_edges(rows, starts, places, soon, later)
        vertex, new = vertices[turn], choices[turn]
        old = labels[vertex]
        if sizes[old] == 1:
            if spare[0] <= 0:
                continue
            spare[0] -= 1
        labels[vertex] = new
        sizes[old] -= 1
        sizes[new] += 1
        for layer in range(shares.shape[1]):
            shares[old, layer] = max(shares[old, layer] - appeal[vertex, layer], 1e-12)
            shares[new, layer] += appeal[vertex, layer]
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + 1])):
            header = np.int64(places[pin])
            used, room = rows[header, 0] & 255, rows[header, 0] >> 8 & 255
            free, found = header + 1 + used if used < room else 0, False
            for row in range(header + 1, header + 1 + used):
                at = uint64(row)
                rows[at, 1] += (rows[at, 0] == new) - (rows[at, 0] == old)
                found |= rows[at, 0] == new
                if rows[at, 1] <= 0:
                    free = row
            if free and not found:
                rows[free, 0], rows[free, 1] = new, 1
                rows[header, 0] += free > header + used


@kernel
def partners(
    first: int,
    stop: int,
    order: Array,
    bounds: Array,
    records: Records,
    clusters: Clusters,
    losses: Array,
    found: Array,
    gains: Array,
) -> None:
    """For each cluster, the neighbour whose merging with it saves most, and how many nats.

    `order[bounds[c]:bounds[c + 1]]` are the members of c. `losses` holds, by cluster and layer,
    the number and mean chance of its copies, and what it gains from members that cannot repeat.
    """
    rows, reals, starts, places = records
    _, sizes, shares, _, layers, cohesion = clusters
    k, last = len(sizes), len(order) - 1
    scores, touched = np.zeros(k, np.float32), np.empty(k + 1, np.int32)
    for home in range(first, stop):
        count = 0
        for turn in range(bounds[home], bounds[home + 1]):
            prefetch(starts, order[min(turn + 12, last)])
            soon, later = order[min(turn + 3, last)], order[min(turn + 6, last)]
            _prefetch_edges(rows, starts, places, soon, later)
            for pin in range(uint64(starts[order[turn]]), uint64(starts[order[turn] + 1])):
                header = uint64(places[pin])
                kind, weight = uint64(rows[header, 0] >> 16), reals[header, 1]
                layer, end = uint64(layers[kind]), header + uint64(1 + (rows[header, 0] & 255))
                ours = 1
                for row in range(header + uint64(1), end):
                    ours = max(ours, rows[row, 1] * (rows[row, 0] == home))
                for row in range(header + uint64(1), end):
                    cluster, theirs = uint64(rows[row, 0]), rows[row, 1]
                    if rows[row, 0] != home and theirs > 0:
                        prior = (shares[home, layer] + shares[cluster, layer]) / cohesion[kind]
                        touched[uint64(count)] = cluster
                        count += scores[cluster] == 0
                        scores[cluster] += weight * _joined(ours, theirs, prior) / ours + 1e-20
        found[home], gains[home] = home, -np.inf
        for place in range(count):
            other = touched[place]
            gain, scores[other] = scores[other], 0
            for layer in range(shares.shape[1]):
                part = shares[other, layer] / (shares[home, layer] + shares[other, layer])
                for cluster, lost in ((home, part), (np.int64(other), float32(1 - part))):
                    chance = losses[cluster, layer, 1]
                    gain += losses[cluster, layer, 0] * _log(float32(1) - chance * lost)
                    gain -= losses[cluster, layer, 2] * lost
            if gain > gains[home]:
                found[home], gains[home] = other, gain


@kernel
def _joined(ours: int, theirs: int, prior: float) -> float:
    """log of (prior + theirs)(prior + theirs + 1)… over prior·(prior + 1)…, to `ours` terms."""
    few, many = min(ours, theirs), max(ours, theirs)
    if few == 1:
        return _log(float32(1) + float32(many) / prior)
    if few > 8:
        apart = math.lgamma(prior + few) + math.lgamma(prior + many)
        return math.lgamma(prior + few + many) + math.lgamma(prior) - apart
    ratio = 1.0
    for drawn in range(few):
        ratio *= 1 + many / (prior + drawn)
    return math.log(ratio)


@kernel
def pair_off(order: Array, found: Array, sizes: Array, most: int) -> Array:
    """Where each cluster goes. A gain holds for two clusters, or for a small one and a large."""
    targets, used = np.arange(len(found)).astype(np.int32), np.zeros(len(found), np.bool_)
    for cluster in order:
        other = found[cluster]
        if most and not used[cluster] and (not used[other] or 4 * sizes[cluster] < sizes[other]):
            targets[cluster], used[cluster], used[other] = targets[other], True, True
            most -= 1
    return targets


@kernel
def plurality(
    starts: Array, members: Array, first: int, stop: int, labels: Array, found: Array
) -> None:
    """Each edge's commonest label from 0 up, or -1. A tie goes to the highest label."""
    inside, last = np.zeros(labels.max() + 2, np.int32), uint64(len(members) - 1)
    for edge in range(first, stop):
        best = 0
        for pin in range(uint64(starts[edge]), uint64(starts[edge + 1])):
            prefetch(labels, members[min(pin + uint64(AHEAD), last)])
            label = labels[uint64(members[pin])] + 1
            inside[uint64(label)] += label > 0
            best = max(best, np.int64(inside[uint64(label)]) << 32 | label)
        for pin in range(uint64(starts[edge]), uint64(starts[edge + 1])):
            inside[uint64(labels[uint64(members[pin])] + 1)] = 0
        found[edge] = (best & 0xFFFFFFFF) - 1
