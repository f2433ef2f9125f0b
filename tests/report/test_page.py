import html
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hyperweft as hw
from hyperweft.core.results.clustering import Stability
from hyperweft.core.results.labelling import Suspect
from hyperweft.report.page import render

CUSTOMERS = pd.read_csv(Path(__file__).parents[2] / "examples" / "customers.csv").head(150)
TABLE = CUSTOMERS.drop(columns="segment")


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
        assert f"{column} {value}" in text
    for column in clusters.data.table.columns[:-1]:
        assert f"{column.name} {column.reading}" in text
    assert "hypergraph" not in text.lower()
    assert page == render(clusters, TABLE, title="Shop")


@pytest.mark.parametrize(
    ("changes", "tone"),
    [
        ({}, "good"),
        ({"refits": Stability(0.7, np.full(9, 0.7))}, "fair"),
        ({"refits": Stability(0.4, np.full(9, 0.4))}, "poor"),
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
            labels=ids // k, ncut=0, spectrum=np.zeros(1), confidence=ids / n, notes=notes, **shared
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
    with pytest.raises(hw.InputError, match="cluster, label, embed or recover"):
        hw.write_report(hw.spectrum(TABLE, 2), path)
    assert not list(tmp_path.iterdir())
