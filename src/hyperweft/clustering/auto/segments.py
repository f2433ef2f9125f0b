"""The clusters of a table with numbers: a mixture over its cells, and how many parts it needs.

Ranges blur where a number lies, and neighbour edges repeat what the columns say, so that a
likelihood over edges would reward any tidy cut. Here each cell counts once, at its own value.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from hyperweft.basics.checks import listing
from hyperweft.basics.progress import on_progress, report
from hyperweft.clustering.auto.cells import LEAST_ROWS, Cells, repeating, telling
from hyperweft.clustering.auto.count import CLEAR, LEAST_SAVING
from hyperweft.clustering.auto.division import Division
from hyperweft.clustering.auto.gaussian import SETTLED, SHAPES, Fitted, Gaussians, Guess, fitted
from hyperweft.clustering.auto.refinement import softmax
from hyperweft.clustering.auto.search import STAGE
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.solvers.kmeans import kmeans
from hyperweft.tables.table import EncodedTable

# The search sees a sample of the rows, and the last fit a larger one.
SEARCH_ROWS, FIT_ROWS = 3_000, 20_000
TRIAL_STEPS, STEPS, LAST_STEPS = 5, 30, 300
SPLITS = 4
MOST_CHOSEN, MOST_GIVEN = 20, 64
# Each step takes time in the square of the count of numbers, and the tests in that of columns.
MOST_NUMBERS, MOST_COLUMNS = 48, 120
LEAST_TABLE = 30
# The search ends after this many values of k in a row that are no better.
PATIENCE = 2
# No real cluster is quite normal, so more always fit better. Each must add this share of the
# saving; if the next would still add half as much, the clusters have some other shape.
WORTHWHILE = 0.02
MOST_GAP_ENTRIES = 20_000
CHUNK_ENTRIES = 2**21
SCORE = attrgetter("score")


@dataclass(frozen=True, eq=False)
class Segments:
    """Places rows, old or new, by the marked `numbers` and `values` of their `Cells`."""

    numbers: np.ndarray
    values: np.ndarray
    model: Gaussians
    order: np.ndarray
    uses_neighbours = False

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """Rows by clusters; all zero for a row in no known edge."""
        step = 1 + CHUNK_ENTRIES // (len(self.model.sizes) * (1 + len(self.numbers)))
        parts = []
        for start in range(0, max(len(rows), 1), step):
            cells = Cells.of(rows[start : start + step])
            parts.append(self.model.guess(cells.keeping(self.numbers, self.values)).memberships.T)
        return np.vstack(parts)[:, self.order] * (np.diff(rows.incidence().indptr) > 0)[:, None]


def segment(
    hypergraph: Hypergraph, k: int | None, islands: int, rng: np.random.Generator
) -> tuple[Division, Segments | None] | None:
    """The clusters and what places new rows; or `None`, where the edges are the better guide.

    `islands` is how many groups empty space sets apart, if any.
    """
    source = getattr(hypergraph, "sample", None) or hypergraph
    if (
        source.table is None
        or not _suits(source, k)
        or not _has_own_weights(hypergraph, source.table)
    ):
        return None
    table, cells = source.table, _sample(source, SEARCH_ROWS, rng)
    repeats = repeating(cells)
    if not len(table.encoder.number_columns) and not repeats:
        return None
    numbers, values = telling(cells, repeats)
    idle = not (numbers.any() or values.any())
    if idle and source is not hypergraph:  # There, overlapping ranges would pass for structure.
        numbers[:] = True
    elif idle or numbers.sum() > MOST_NUMBERS:
        return None
    # Neighbour edges can follow any shape, but only if nothing idle is in their distances.
    shapely = source is hypergraph and all(numbers) and len(numbers) > 1 and not len(values)
    cells = cells.keeping(numbers, values)
    fits = _fits(cells, k or (1 if idle else None), shapely, rng)
    savings = {count: float(fit.score - fits[1].score) for count, fit in fits.items()}
    chosen = k or _chosen(fits)
    best, clarity = fits[chosen], None if k else _clarity(savings, chosen)
    if chosen <= islands or (shapely and _misshapen(best, savings, clarity, islands)):
        return None

    if source.n_vertices > SEARCH_ROWS:
        cells = _sample(source, FIT_ROWS, rng).keeping(numbers, values)
    best = fitted(cells, best.model.guess(cells), best.shape, LAST_STEPS)
    segments = Segments(numbers, values, best.model, np.arange(chosen))
    chances = segments.predict(table)
    used = {*table.encoder.number_columns[numbers], *cells.columns}
    if source is not hypergraph:
        chances = _on_shards(hypergraph, source, chances, used)
    labels, order = _by_size(chances)
    found = int(labels.max()) + 1
    structured = not idle and found > 1 and savings[chosen] > LEAST_SAVING
    notes = _column_notes(table, used, repeats) if structured else ()
    if k and found < k:
        notes += (f"The data supports only {found} of the {k} clusters.",)
    if best.gain >= SETTLED:
        notes += (f"The fit did not settle in {best.steps} steps.",)
    if source is not hypergraph:
        notes += (f"On shards, the clusters were found in a sample of {len(cells):,} rows.",)
    division = Division(
        k=k or found,
        labels=labels,
        confidence=chances.max(axis=1),
        structured=structured,
        clarity=clarity,
        savings={k: savings[k]} if k else savings,
        parameters={"covariance": best.shape},
        steps=best.steps,
        residual=best.gain,
        converged=best.gain < SETTLED,
        notes=notes,
    )
    return division, replace(segments, order=order[: division.k]) if source is hypergraph else None


def _misshapen(
    best: Fitted, savings: dict[int, float], clarity: float | None, islands: int
) -> bool:
    """Whether the mixture looks like one that is only tiling some other shape, such as a curve."""
    k = len(best.model.sizes)
    beyond = max((saving for count, saving in savings.items() if count > k), default=np.inf)
    doubtful = clarity is not None and k > 1 and (islands > 0 or clarity < CLEAR)
    unfinished = beyond > max(savings[k] * (1 + WORTHWHILE / 2), LEAST_SAVING)
    return unfinished or (doubtful and best.shape == "own")


def _by_size(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest cluster, numbered by size, and the column of each of those numbers."""
    columns = np.where(chances.any(axis=1), chances.argmax(axis=1), -1)
    labels = number_by_size(columns)
    ranks = np.full(chances.shape[1] + 1, chances.shape[1])
    ranks[columns] = labels
    return labels, np.argsort(ranks[:-1], kind="stable")


def _suits(hypergraph: Hypergraph, k: int | None) -> bool:
    if (table := hypergraph.table) is None or not 1 < (k or 2) <= MOST_GIVEN:
        return False
    rows = int(np.count_nonzero(hypergraph.memberships))
    enough = rows >= max(LEAST_TABLE, LEAST_ROWS * (k or 1))
    return (
        enough
        and len(table.columns) <= MOST_COLUMNS
        and not table.encoder.edges_of_kind("tags", "words").any()
    )


def _has_own_weights(hypergraph: Hypergraph, table: Any) -> bool:
    """Weights that the user set speak of edges, which a mixture would not heed."""
    own = {column.name: column.weight for column in table.columns}
    if hypergraph.table is None:
        weights = np.array([own[edge.column] for edge in hypergraph.edges])
    else:
        weights = np.array(list(own.values()))[table.encoder.edge_columns]
    return np.allclose(weights / weights.max(), hypergraph.weights / hypergraph.weights.max())


def _sample(hypergraph: Hypergraph, count: int, rng: np.random.Generator) -> Cells:
    rows, table = np.flatnonzero(hypergraph.memberships), hypergraph.table
    if len(rows) > count:
        rows = np.sort(rng.choice(rows, count, replace=False))
    assert table is not None
    return Cells.of(table[rows])


def _on_shards(
    hypergraph: Hypergraph, sample: Hypergraph, chances: np.ndarray, used: set[int]
) -> np.ndarray:
    """Shards hold only edges, so each votes as its rows in the sample lean."""
    assert sample.table is not None
    columns, counts = sample.table.encoder.edge_columns, sample.incidence.T @ chances + 0.5
    votes: dict[Any, np.ndarray] = {}
    for column in used:
        edges = np.flatnonzero(columns == column)
        odds = np.log(counts[edges] / counts[edges].sum(axis=0)) * sample.weights[edges, None]
        votes |= dict(zip(sample.edges[edges], odds, strict=True))
    silent = np.zeros(chances.shape[1])
    block = np.array([votes.get(edge, silent) for edge in hypergraph.edges])
    scores = hypergraph.pins.backend.vertex_sums(block) + np.log(chances.sum(axis=0) + 1e-9)
    return softmax(scores.T).T * (hypergraph.degrees > 0)[:, None]


def _column_notes(table: Any, used: set[int], repeats: dict[int, int]) -> tuple[str, ...]:
    names = [column.name for column in table.columns]
    notes = [f"Left out {names[a]!r}, which follows from {names[b]!r}." for a, b in repeats.items()]
    if idle := [
        each.name
        for i, each in enumerate(table.columns)
        if i not in {*used, *repeats} and len(each.values) > 1 and each.kind != "neighbours"
    ]:
        notes.append(f"Left out as unrelated to the other columns: {listing(idle)}.")
    return tuple(notes)


def _fits(
    cells: Cells, k: int | None, one_more: bool, rng: np.random.Generator
) -> dict[int, Fitted]:
    """The best mixture of 1, and of each count on the way to k or to one that none beats."""
    fits = {1: _best(cells, [np.ones((1, len(cells)))])}
    last = k + one_more if k else min(MOST_CHOSEN, len(cells) // LEAST_ROWS)
    for count in range(max((k or 0) - 1, 2), last + 1):
        report(STAGE, count / (count + PATIENCE))
        fits[count] = _best(cells, list(_starts(cells, count, fits.get(count - 1), rng)))
        if not k and count >= _chosen(fits) + PATIENCE:
            break
    return fits


def _clarity(savings: dict[int, float], k: int) -> float:
    """What the last cluster adds, as a share of that plus what the next would, or its price."""
    last = savings[k] - savings.get(k - 1, 0.0)
    following = max(savings.get(k + 1, np.inf) - savings[k], WORTHWHILE * savings[k], 1e-9)
    return float(last / (last + min(following, last))) if last > 0 else 0.0


def _chosen(fits: dict[int, Fitted]) -> int:
    price = WORTHWHILE * (max(map(SCORE, fits.values())) - fits[1].score)
    return max(fits, key=lambda k: fits[k].score - price * k)


def _best(cells: Cells, starts: list[np.ndarray]) -> Fitted:
    """For each shape, go on from the start that leads after a few steps."""
    fits = []
    # With gaps all over a wide table, each row would need a matrix inverted.
    effort = sum(sets.size * sets.shape[1] for sets, _, _ in cells.gaps)
    for shape in SHAPES if effort <= MOST_GAP_ENTRIES else SHAPES[:1]:
        trials = (fitted(cells, Guess.of(cells, each), shape, TRIAL_STEPS) for each in starts)
        fits.append(fitted(cells, max(trials, key=SCORE).guess, shape, STEPS))
        starts = [starts[0], *(fit.guess.memberships for fit in fits), *starts[-1:]]
    return max(fits, key=SCORE)


def _starts(
    cells: Cells, k: int, fewer: Fitted | None, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """k-means, and the fit with one cluster `fewer` with one of its clusters cut in two."""
    common = np.argsort(-cells.values.sum(axis=0))[:100]
    points = np.hstack([cells.filled, cells.values[:, common].toarray()])
    with on_progress(None):
        yield np.eye(k)[kmeans(points, k, rng)].T
        if len(common) and cells.filled.size:
            yield np.eye(k)[kmeans(cells.filled, k, rng)].T
    if fewer is None:
        return
    memberships, splits = fewer.guess.memberships, []
    for cluster, weights in enumerate(memberships):
        centred = points - weights @ points / (weights.sum() + 1e-9)
        variances, axes = np.linalg.eigh(centred.T * weights @ centred)
        splits.append((variances[-1], cluster, centred @ axes[:, -1] > 0))
    for _, cluster, side in sorted(splits, key=lambda split: split[0])[-SPLITS:]:
        start = np.vstack([memberships, memberships[cluster] * side])
        start[cluster] *= ~side
        yield start
