"""Tables, baskets, links and memberships are told apart by their content."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import members, put, run

import hyperweft as hw

RNG = np.random.default_rng(0)
GOODS = [
    f"{a} {b}" for a in ("red", "dry", "hot", "old", "raw") for b in ("tea", "jam", "egg", "fig")
]
BASKETS = [list(RNG.choice(GOODS, RNG.integers(1, 7), replace=False)) for _ in range(80)]
WIDEST = max(map(len, BASKETS))
LINKS = sorted({tuple(RNG.choice(60, 2, replace=False).tolist()) for _ in range(200)})
WEIGHTS = RNG.integers(1, 6, len(LINKS)).tolist()
TABLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 40),
        "home town": RNG.choice(["Le Mans", "Nice", "Metz"], 40),
        "pet": RNG.choice(["cat", "dog"], 40),
    }
)


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def padded(filler=""):
    return [basket + [filler] * (WIDEST - len(basket)) for basket in BASKETS]


ITEMS = [f"Item {i + 1}" for i in range(WIDEST)]
SAVED_BASKETS = {
    "ragged": lines(BASKETS),
    "semicolons": lines(BASKETS, ";"),
    "quoted": lines([f'"{item}"' for item in basket] for basket in BASKETS),
    "padded": lines(padded()),
    "padded by R": lines([[f"V{i + 1}" for i in range(WIDEST)], *padded("NA")]),
    "with a header": lines([ITEMS, *padded()]),
    "by pandas": pd.DataFrame(padded()).to_csv(),
    "with a title": "Sales in May\n\n" + lines(BASKETS),
    "with remarks": "# Exported: 1 May\n" + lines(BASKETS),
    "till": lines(
        [
            ["Receipt", "Item", "Qty"],
            *(
                [i if not at else "", item, 1]
                for i, b in enumerate(BASKETS)
                for at, item in enumerate([*b, "Subtotal"])
            ),
        ]
    ),
    "with receipts": lines([f"T{i}", *basket] for i, basket in enumerate(BASKETS)),
    "with dates": lines([f"2024-05-{i // 9 + 1:02}", *basket] for i, basket in enumerate(BASKETS)),
    "with counts": lines(
        [["Item(s)", *ITEMS], *([len(b), *row] for b, row in zip(BASKETS, padded(), strict=True))]
    ),
    "long": lines(
        [
            ["Receipt No", "Item", "Qty"],
            *([i, item, 2] for i, b in enumerate(BASKETS) for item in b),
        ]
    ),
}


@pytest.mark.parametrize("form", SAVED_BASKETS)
def test_baskets(tmp_path, form):
    h = hw.read(put(tmp_path, "t.csv", SAVED_BASKETS[form]))
    assert members(h) == list(map(sorted, BASKETS))
    assert any(
        note.startswith(("Read each line as a basket", "Read each row as a mem"))
        for note in h.notes
    )


def weighted(spell=int, weight=int):
    return [(spell(a), spell(b), weight(w)) for (a, b), w in zip(LINKS, WEIGHTS, strict=True)]


NAMED = "v{}".format
SAVED_LINKS = {
    "whole.txt": lines(weighted(), " "),
    "decimal.txt": "# From To Weight\n" + lines(weighted(weight=float), "\t"),
    "decimal commas.txt": lines(weighted(weight="{},0".format), "\t"),
    "named.edges": lines(weighted(NAMED), " "),
    "networkx.txt": lines(weighted(weight=lambda w: {"kind": "a b", "weight": w}), " "),
    "timed.txt": lines([(*row, 1_300_000_000 + 7 * row[0]) for row in weighted()], " "),
    "header.txt": lines([("node1", "node2", "score"), *weighted(NAMED)], " "),
    "gephi.csv": lines(
        [
            ("Source", "Target", "Type", "Id", "Weight"),
            *((a, b, "Undirected", i, w) for i, (a, b, w) in enumerate(weighted())),
        ]
    ),
    "plain.csv": lines([("Source", "Target", "Weight"), *weighted()]),
    "reversed.csv": lines(row[::-1] for row in [("from", "to", "weight"), *weighted()]),
    "konect.txt": "% sym posweighted\n" + lines(weighted(), " "),
    "other titles.csv": lines([("winner", "loser", "games"), *weighted(NAMED)]),
    "no header.csv": lines(weighted(NAMED)),
}


def links_of(h):
    ends = ([int(str(each).removeprefix("v")) for each in edge] for edge in members(h))
    return [(*sorted(pair), weight) for pair, weight in zip(ends, h.weights.tolist(), strict=True)]


@pytest.mark.parametrize("name", SAVED_LINKS)
def test_weighted_links(tmp_path, name):
    h = hw.read(put(tmp_path, name, SAVED_LINKS[name]))
    assert links_of(h) == [(*sorted(ends), w) for *ends, w in weighted()]
    assert "as a link" in " ".join(h.notes)


@pytest.mark.parametrize(
    "rows",
    [
        [(a, b, 1_300_000_000 + 86_400 * a * b) for a, b in LINKS],
        [(a, b, f"2024-05-{1 + a % 28:02}") for a, b in LINKS],
        [(20 * (i // 2) + 1000, a, b) for i, (a, b) in enumerate(LINKS)],
        [(a, b, {}) for a, b in LINKS],
    ],
    ids=["seconds", "dates", "ticks first", "no attributes"],
)
def test_a_time_is_neither_a_vertex_nor_a_weight(tmp_path, rows):
    h = hw.read(put(tmp_path, "e.txt", lines(rows, " ")))
    assert links_of(h) == [(*sorted(ends), 1) for ends in LINKS]


def test_what_is_not_plainly_links(tmp_path):
    assert hw.read(put(tmp_path, "e.txt", "% bip unweighted\n1 1\n1 2\n")).n_vertices == 3
    assert "--shape pairs" in run("info", put(tmp_path, "e.csv", lines([(0, 1), *LINKS]))).stderr
    assert (
        "--shape pairs"
        in hw.read(put(tmp_path, "e.csv", lines([("user", "friend"), *LINKS]))).notes[-1]
    )
    years = lines([("from", "to", "party"), *((1900 + a, 1900 + b, "xy"[a % 2]) for a, b in LINKS)])
    assert hw.read(put(tmp_path, "t.csv", years)).n_vertices == len(LINKS)
    assert (
        "line 1: a link has two ends"
        in run("info", put(tmp_path, "e.txt", "Ann Lee Bob Lee {}\n")).stderr
    )


def test_baskets_that_each_fill_one_cell_lose_none(tmp_path):
    path = put(tmp_path, "t.csv", lines([f'"{",".join(basket)}"'] for basket in BASKETS))
    assert "--shape baskets" in run("info", path).stderr
    assert members(hw.read(path, shape="baskets")) == list(map(sorted, BASKETS))


def test_links_on_shards(tmp_path):
    path = put(tmp_path, "e.csv", SAVED_LINKS["gephi.csv"])
    assert hw.shard(path, memory_limit="1GB").degrees.tolist() == hw.read(path).degrees.tolist()


@given(st.integers(0, 999), st.integers(3, 5), st.sampled_from([8, 40, 400]), st.booleans())
def test_edges_of_one_size_stay_edges(tmp_path_factory, seed, size, n, in_order):
    rng = np.random.default_rng(seed)
    odds = 1 / np.arange(1, n + 1) ** rng.random()
    edges = [
        rng.choice(n, size, replace=False, p=odds / odds.sum()) for _ in range(rng.integers(2, 200))
    ]
    text = lines(map(sorted, edges) if in_order else edges, " ")
    h = hw.read(put(tmp_path_factory.getbasetemp(), "e.txt", text))
    assert members(h) == [sorted(edge) for edge in edges]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tabs.txt", {"sep": "\t", "index": False}),
        ("commas.txt", {"index": False}),
        ("r.txt", {"sep": " ", "quoting": 2, "index_label": False}),
        ("r.csv", {"sep": " ", "quoting": 2, "index_label": False}),
        ("r.tsv", {"sep": "\t", "index_label": False}),
    ],
)
def test_tables_under_other_names(tmp_path, name, options):
    TABLE.to_csv(tmp_path / name, **options)
    h, expected = hw.read(tmp_path / name), hw.Hypergraph.from_table(TABLE)
    assert h.edges.tolist() == expected.edges.tolist()
    assert (h.incidence != expected.incidence).nnz == 0


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(RNG.integers(1, 6, (60, 4)), columns=["q1", "q2", "q3", "q4"]),
        pd.DataFrame(RNG.integers(0, 99, (60, 3)), columns=["x1", "x2", "x3"]),
        pd.DataFrame(RNG.integers(0, 30, (60, 3))),
        pd.DataFrame(
            [RNG.permutation(GOODS)[:3] for _ in range(60)], columns=["pick1", "pick2", "pick3"]
        ),
        pd.DataFrame(
            {"source": RNG.choice(["web", "mail", "shop"], 60), "target": RNG.integers(0, 2, 60)}
        ),
        pd.DataFrame({"mother": RNG.choice(GOODS[:5], 60), "father": RNG.choice(GOODS[:5], 60)}),
        pd.DataFrame(padded(), columns=ITEMS)
        .rename(lambda i: f"P{i}")
        .rename_axis("person")
        .reset_index(),
    ],
    ids=["scales", "counts", "bare", "ranking", "leads", "parents", "choices"],
)
def test_tables_that_look_like_something_else(tmp_path, table):
    table.to_csv(path := tmp_path / "t.csv", index=False)
    assert len(hw.read(path).table) == len(table)


def test_two_possible_readings_are_refused_with_their_options(tmp_path):
    rows = [(i, item, ["UK", "FR"][i % 2]) for i, basket in enumerate(BASKETS) for item in basket]
    till = put(tmp_path, "till.csv", lines([("InvoiceNo", "StockCode", "Country"), *rows]))
    assert "--vertex StockCode --edge InvoiceNo" in run("info", till).stderr
    assert hw.read(till, vertex="StockCode", edge="InvoiceNo").n_edges == len(BASKETS)
    assert hw.read(till, shape="table").n_vertices == len(rows)
    numbers = put(tmp_path, "n.csv", lines(weighted()))
    assert "--shape pairs" in run("info", numbers).stderr
    assert hw.read(numbers, shape="pairs").weights.tolist() == WEIGHTS
    assert hw.read(numbers, header=False).n_vertices == len(LINKS)
    assert hw.read(numbers, shape="baskets").edge_sizes.max() == 3
