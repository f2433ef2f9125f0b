import html
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import hyperweft as hw
from hyperweft.core.results.clustering import Stability
from hyperweft.core.results.labelling import Suspect
from hyperweft.report import page as pages
from hyperweft.report.colours import COLOURS
from hyperweft.report.subject import Subject

CUSTOMERS = pd.read_csv(Path(__file__).parents[2] / "examples" / "customers.csv").head(150)
TABLE = CUSTOMERS.drop(columns="segment")


def render(result, table=None, title=None, scores=None, **columns):
    return pages.render(replace(Subject.of(result, table, **columns), scores=scores or {}), title)


def banner(page):
    tone, text = re.search(r'class="verdict (\w+)">\s*<p>(.*?)</p>', page.decode()).groups()
    return tone, html.unescape(text)


def words(page):
    body = page.decode().partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def clusters():
    return hw.cluster(TABLE, 4)


def test_a_page_says_what_sets_clusters_apart_and_how_columns_were_read(clusters, tmp_path):
    hw.write_report(clusters, tmp_path / "page.html", TABLE, title="Shop")
    page = (tmp_path / "page.html").read_bytes()
    text = words(page)
    assert text.startswith("Shop 150 rows in 4 clusters")
    for profile in hw.metrics.traits(clusters.data, clusters.labels):
        (column, value), _, _ = profile[0]
        assert re.search(rf"{column}( , median [\d.]+)? {value}", text)
    for column in clusters.data.table.columns[:-1]:
        assert f"{column.name} {column.reading}" in text
    assert "hypergraph" not in text.lower()
    assert page == render(clusters, TABLE, title="Shop")


@pytest.mark.parametrize(
    ("changes", "tone"),
    [
        ({}, "good"),
        ({"refits": Stability(0.7, np.full(4, 0.7))}, "fair"),
        ({"refits": Stability(0.4, np.full(4, 0.4))}, "poor"),
        ({"verdict": "continuum"}, "fair"),
        ({"confidence": np.full(150, 0.8)}, "fair"),
        ({"converged": False}, "fair"),
        ({"verdict": "none"}, "poor"),
        ({"verdict": None, "confidence": None}, "plain"),
    ],
)
def test_the_verdict_follows_the_evidence(clusters, changes, tone):
    sure = replace(clusters, confidence=np.ones(150), verdict="groups", converged=True, refits=None)
    assert f'class="verdict {tone}"'.encode() in render(replace(sure, **changes))


def test_doubtful_rows_and_suspects_come_with_their_own_cells():
    table = TABLE.set_axis(range(1000, 850, -1)).assign(secret="hush")
    hypergraph = hw.Hypergraph.from_table(table, ignore=["secret"])
    result = hw.label(hypergraph, dict(zip(table.index[:30], CUSTOMERS.segment, strict=False)))
    confidence = np.where(np.arange(150) == 77, 0.31, 1)
    suspects = (Suspect(998, "student", "family", 0.83),)
    text = words(
        render(
            replace(result, confidence=confidence, suspects=suspects),
            table.sort_values("age"),
            show=["customer"],
        )
    )
    assert re.search(r"923 \w+ \w+ 31% C0077 ", text)
    assert "998 student family 83% C0002 " in text
    assert "hush" not in text
    column, share = next(iter(result.importance.items()))
    assert re.search(f"Importance {column} [^%]* {share:.0%}", text)


def test_an_embedding_names_its_directions_and_warns_of_outliers():
    result = hw.embed(TABLE)
    text = words(render(result))
    assert "High x2 30 rows" in text and "unusual" not in text
    assert "A few unusual rows" in words(render(replace(result, coordinates=np.eye(150, 2))))


def test_a_failed_recovery_says_so():
    result = hw.recover([[0, 1], [1, 2], [0, 2]], [1, 1, 1], {0: 1})
    assert "Recovery failed" in words(render(replace(result, failed=True)))
    assert "Recovery failed" not in words(render(replace(result, failed=False)))


def test_a_page_is_small_at_a_million_vertices():
    n, k = 10**6, 1000
    ids = np.arange(n)
    hypergraph = hw.Hypergraph.from_edges(ids.reshape(k, -1))
    shared = {"vertices": ids, "method": "given", "data": hypergraph}
    notes = ("x" * 10**4,) * 10**3
    results = (
        hw.Clustering(
            labels=ids // k, cut=0, spectrum=np.zeros(1), confidence=ids / n, notes=notes, **shared
        ),
        hw.Embedding(coordinates=np.sin(ids)[:, None], eigenvalues=np.zeros(1), **shared),
    )
    assert all(len(render(result)) < 2.5e6 for result in results)


def test_what_cannot_be_reported_is_refused(clusters, tmp_path):
    path = tmp_path / "page.html"
    with pytest.raises(hw.InputError, match="pickled"):
        hw.write_report(pickle.loads(pickle.dumps(clusters)), path)
    with pytest.raises(hw.InputError, match="no row for the vertex 3"):
        hw.write_report(clusters, path, TABLE.head(3))
    with pytest.raises(hw.InputError, match="cluster, label, embed, rank or recover"):
        hw.write_report(hw.spectrum(TABLE, 2), path)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def labels():
    return hw.label(TABLE, CUSTOMERS.segment[:60].to_dict())


def test_what_was_measured_goes_before_what_was_expected(labels):
    sure = replace(labels, expected_accuracy=0.91, unfamiliar=np.zeros(150, bool), notes=())
    assert banner(render(sure))[0] == "good"
    tone, text = banner(page := render(sure, scores={"error": 0.35}))
    assert (tone, "65%" in text, "91% was expected" in text) == ("poor", True, True)
    assert "Expect 91%" not in words(page)


@pytest.mark.parametrize(
    "note", ["The expected accuracy is rough.", "Left out 90 vertices outside."]
)
def test_a_doubt_in_the_notes_reaches_the_banner(labels, note):
    assert banner(render(replace(labels, expected_accuracy=0.95, notes=(note,)))) == ("fair", note)


def test_pure_clusters_that_are_finer_than_the_classes_are_not_marked_down(clusters):
    scores = {"purity": 0.95, "commonest_class_share": 0.52, "adjusted_rand_index": 0.27}
    sure = replace(clusters, refits=None, verdict="groups", confidence=np.ones(150))
    assert banner(page := render(sure, scores=scores | {"error": 0.57}))[0] == "good"
    assert "95% pure" in words(page) and "43%" not in words(page).partition("How far")[0][:400]
    assert banner(render(sure, scores=scores | {"purity": 0.55}))[0] == "poor"


def test_a_result_that_failed_shows_no_confidence(clusters):
    recovery = replace(hw.recover([[0, 1], [1, 2], [0, 2]], [1, 1, 1], {0: 1}), failed=True)
    for result in (replace(clusters, verdict="none"), recovery):
        text = words(render(result))
        assert "Sure" not in text and "Not proved" not in text
    assert text.startswith("The labels of 3 items could not be recovered")


def test_an_embedding_labels_its_axes_and_describes_its_clumps():
    text = words(
        render(
            hw.embed(
                pd.read_csv(Path(__file__).parents[2] / "examples/customers.csv").drop(
                    columns="segment"
                )
            )
        )
    )
    assert re.search("↑ [^↓]*age.*↓ [^←]*age.*← [^→]*basket", text)
    assert "What sets each clump apart" in text and "3 high basket" in text
    blob = replace(hw.embed(TABLE), coordinates=np.random.default_rng(0).normal(size=(150, 2)))
    assert "no separate clumps" in words(render(blob))


def test_cells_are_shown_as_they_were_written(clusters):
    table = TABLE.assign(account=40001590.0 + np.arange(150))
    doubtful = replace(clusters, confidence=np.where(np.arange(150) == 3, 0.5, 1))
    assert "40001593 " in words(render(doubtful, table, show="account"))


def blocks():
    """Nine communities, in three blocks of three."""
    rng, own = np.random.default_rng(0), np.arange(270) % 9
    pairs = rng.integers(0, 270, (60_000, 2))
    a, b = own[pairs].T
    chance = np.select([a == b, a % 3 == b % 3], [0.5, 0.06], 0.004)
    h = hw.Hypergraph.from_edges(pairs[rng.random(len(pairs)) < chance])
    return hw.Clustering(
        vertices=h.vertices,
        labels=own,
        cut=1,
        spectrum=np.zeros(9),
        method="given",
        data=h,
        levels=(own % 3, own),
    )


def test_a_network_shows_its_levels_and_its_ties():
    page = render(blocks()).decode()
    chips = r'class="chip"[^>]*>(\d)<'
    order = re.findall(chips, page.partition('class="ties"')[2].partition("</tr>")[0])
    parents = [
        re.findall(chips, each) for each in page.partition('class="parents"')[2].split("<li>")[1:4]
    ]
    for found in ([order[:3], order[3:6], order[6:]], parents):
        assert sorted(map(sorted, found)) == [list("036"), list("147"), list("258")]


def test_numbers_tags_and_ranks_get_a_page():
    few = CUSTOMERS[:60]
    amounts = hw.label(TABLE.drop(columns="basket"), few.basket.to_dict())
    tags = hw.label(TABLE, {i: (row.segment, row.channel) for i, row in few.iterrows()})
    assert "Likely within" in words(render(amounts, TABLE))
    assert "F1 score" in banner(render(tags, TABLE))[1] + words(render(tags, TABLE))
    ranking = hw.rank(TABLE, [0, 3])
    assert f"{ranking.top(1)[0]} {ranking.scores[ranking.order[0]]:.3f}" in words(
        render(ranking, TABLE)
    )


# Machado, Oliveira and Fernandes (2009): full protanopia and deuteranopia, on linear RGB.
BLINDNESS = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
]


@pytest.mark.parametrize("sight", BLINDNESS)
def test_the_colours_stay_apart_for_the_colour_blind(sight):
    linear = (np.array([list(bytes.fromhex(each[1:])) for each in COLOURS]) / 255) ** 2.2
    seen = 255 * (linear @ np.transpose(sight)).clip(0, 1) ** (1 / 2.2)
    assert pdist(seen[:6]).min() > 45 and pdist(seen).min() > 15
