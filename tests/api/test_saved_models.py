"""Every route to a result ends in a model that can be saved, and that is the same once loaded."""

import io
import json
import pickle
import zipfile
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hyperweft as hw
from hyperweft.api.saved_classes import CLASSES
from hyperweft.estimators import HypergraphClassifier, HypergraphClustering, HypergraphEmbedding
from hyperweft.io.archive import read_archive, write_archive

ROWS = 150
GROUPS = np.arange(ROWS) % 3


def frame(seed):
    rng = np.random.default_rng(seed)

    def noisy():
        return np.where(rng.random(ROWS) < 0.9, GROUPS, rng.integers(0, 3, ROWS))

    return pd.DataFrame(
        {
            "size": np.where(rng.random(ROWS) < 0.05, np.nan, 5 * GROUPS + rng.normal(size=ROWS)),
            "price": np.exp(2 * GROUPS + rng.normal(size=ROWS) / 3) * 100**seed,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(40 * noisy() + GROUPS, "D"),
            "colour": np.array(["red", "green", "blue"])[noisy()],
            "shape": np.array(["round", "flat", f"odd {seed}"])[noisy()],
            "flag": noisy() % 2,
            "likes": [[f"t{g}{t}" for t in rng.choice(5, 3, replace=False)] for g in GROUPS],
            "secret": [f"person-{seed}-{i}" for i in range(ROWS)],
        },
        index=[f"row-{i}" for i in range(ROWS)],
    )


def baskets(seed):
    return hw.Hypergraph.from_edges(dict(frame(seed)["likes"])).dual()


def network(seed):
    rng = np.random.default_rng(seed)
    pools = [np.flatnonzero(g == GROUPS) + 30 * seed for g in range(3)]
    edges = [rng.choice(pools[i % 3], 4, replace=False) for i in range(400)]
    return hw.Hypergraph.from_edges([*edges, [0, 1, 2]])


INPUTS = {
    "mixed table": lambda seed: frame(seed).drop(columns="likes"),
    "numbers": lambda seed: frame(seed)[["size", "price"]].to_numpy(),
    "categories": lambda seed: frame(seed)[["colour", "shape", "flag"]],
    "table with tags": frame,
    "text": lambda seed: frame(seed)["likes"].map(" and ".join).to_frame("comment"),
    "baskets": baskets,
    "incidence": lambda seed: baskets(seed).incidence,
    "edge list": network,
}


def known(h):
    return {vertex: "abc"[i % 3] for i, vertex in enumerate(h.vertices[:30].tolist())}


VERBS = {
    "cluster": hw.cluster,
    "cluster into 3": lambda h: hw.cluster(h, 3),
    "cluster, spectral": lambda h: hw.cluster(h, 3, "spectral"),
    "label": lambda h: hw.label(h, known(h)),
    "label numbers": lambda h: hw.label(h, {v: 1.5 * i for i, v in enumerate(known(h))}),
    "label tags": lambda h: hw.label(h, {v: (c, "x")[: ord(c) % 3] for v, c in known(h).items()}),
    "label, balanced": lambda h: hw.label(h, known(h), balanced=True),
    "label, spread": lambda h: hw.label(h, known(h), method="spread"),
    "embed": hw.embed,
}


def reloaded(model, tmp_path):
    model.save(tmp_path / "m.hwm")
    return hw.load_model(tmp_path / "m.hwm")


def hypergraph(data):
    if isinstance(data, hw.Hypergraph):
        return data
    return (hw.Hypergraph.from_incidence if sp.issparse(data) else hw.Hypergraph.from_table)(data)


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("kind", INPUTS)
def test_every_route(kind, verb, tmp_path):
    """If this cannot save a class, see models/predictor.py and api/saved_classes.py."""
    h, new = hypergraph(INPUTS[kind](0)), INPUTS[kind](1)
    model = hw.extend(h, VERBS[verb](h))
    expected, found = model(new), reloaded(model, tmp_path)(new)
    assert expected.reached.mean() > 0.9
    for each in fields(expected):
        assert_array_equal(getattr(found, each.name), getattr(expected, each.name), strict=True)
    if "table" in kind:
        assert any("'price'" in note for note in found.notes)
        text = zipfile.ZipFile(tmp_path / "m.hwm").read("model.json")
        assert b"person-" not in text and b"row-" not in text


def test_each_listed_class_exists():
    for path in CLASSES.values():
        assert is_dataclass(kind := resolve_name(path)) or hasattr(kind, "_fields")


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (HypergraphClustering(3, random_state=np.random.RandomState(0)), "predict"),
        (HypergraphClassifier(), "predict_proba"),
        (HypergraphClassifier(method="spread"), "predict"),
        (HypergraphEmbedding(columns={}), "transform"),
    ],
)
def test_estimators(estimator, method, sparse, tmp_path):
    X = baskets(0).incidence if sparse else frame(0)
    estimator.fit(X, np.where(np.arange(ROWS) < 30, 10 * GROUPS, -1))
    loaded = reloaded(estimator, tmp_path)
    assert type(loaded) is type(estimator) and not hasattr(loaded, "result_")
    assert loaded.get_params() | {"random_state": 0} == estimator.get_params() | {"random_state": 0}
    assert_array_equal(getattr(loaded, method)(X), getattr(estimator, method)(X), strict=True)
    with pytest.raises(ValueError, match="feature"):
        getattr(loaded, method)(X[:, :2] if sparse else X.iloc[:, :2])


SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
) | st.one_of(
    st.binary(), st.dates(), st.datetimes(), st.times(), st.timedeltas(), st.decimals(), st.uuids()
)


@given(
    st.recursive(
        SCALARS | st.floats(width=32).map(np.float32),
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_plain_values_keep_their_types(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "value.hwm"
    with path.open("wb") as stream:
        write_archive(value, {}, stream)
    assert repr(read_archive(path, {})) == repr(value).replace(", fold=1", "")


def test_labels_and_categories_of_any_plain_type(tmp_path):
    table = {("a", 1): [Decimal("1.5"), "x"] * 2, 7: [b"\xff", b"q"] * 2}
    h = hw.Hypergraph.from_table(table, columns="category")
    labels = {0: date(2024, 1, 1), 1: date(2025, 1, 1)}
    model = reloaded(hw.extend(h, hw.label(h, labels, method="spread")), tmp_path)
    assert model(table).labels.tolist() == [*labels.values()] * 2


def test_a_model_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    h = hw.Hypergraph.from_table({"a": [1j, 2j] * 2}, columns="category")
    (path := tmp_path / "m.hwm").write_text("older")
    with pytest.raises(hw.InputError, match="a value of type complex"):
        hw.extend(h, hw.cluster(h, 2, "spectral")).save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["older"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Saved models, as the members of their archives."""
    path, found = tmp_path_factory.mktemp("models") / "m.hwm", {}
    for kind in ("numbers", "edge list"):
        h = hypergraph(INPUTS[kind](0))
        hw.extend(h, hw.embed(h)).save(path)
        with zipfile.ZipFile(path) as archive:
            found[kind] = {name: archive.read(name) for name in archive.namelist()}
    return found


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def refusal(data, tmp_path):
    (tmp_path / "m.hwm").write_bytes(data)
    with pytest.raises(hw.FormatError, match=r"m\.hwm: ") as caught:
        hw.load_model(tmp_path / "m.hwm")
    return str(caught.value)


def test_foreign_files(tmp_path):
    for data in (
        b"",
        b"a,b\n1,2\n",
        pickle.dumps({}),
        zipped({"a": ""}),
        zipped({"model.json": "{}"}),
    ):
        assert "not a model" in refusal(data, tmp_path)


def test_cut_and_damaged_files(files, tmp_path):
    data = zipped(files["numbers"])
    for length in np.linspace(2, len(data) - 1, 20).astype(int):
        assert "cut short or damaged" in refusal(data[:length], tmp_path)
    middle = len(data) // 2
    assert "damaged" in refusal(data[:middle] + bytes(8) + data[middle + 8 :], tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "a newer Hyperweft"),
        ('"nystrom"', '"os:getcwd"', "a newer Hyperweft"),
        ('"range":', '"range":1000000000', "over the limit"),
        ('"1.npy"', '"0.npy"', "used twice"),
        ('"count":10', '"count":0', "do not fit together"),
        ('"verb":"embed"', '"verb":"sing"', "verb must be"),
        ('"content":', '"content":' + "[" * 10**5, "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_edited_documents(files, tmp_path, old, new, message):
    text = files["numbers"]["model.json"].decode()
    assert old in text
    edited = files["numbers"] | {"model.json": text.replace(old, new)}
    assert message in refusal(zipped(edited), tmp_path)


def test_an_edge_past_the_last_reaches_no_kernel(files, tmp_path):
    text = files["numbers"]["model.json"].replace(b'"overlap":2', b'"overlap":100')
    members = files["numbers"] | {"model.json": text}
    (tmp_path / "m.hwm").write_bytes(zipped(members))
    with pytest.raises(hw.InputError, match="the model is damaged"):
        hw.load_model(tmp_path / "m.hwm")(INPUTS["numbers"](0))


def test_edited_arrays(files, tmp_path):
    members = files["edge list"]
    record = json.loads(members["model.json"])["content"][0]["record"][1]["predictor"]["record"]
    data, indices, starts = (each["array"] for each in record[1]["values"]["sparse"][:3])
    old = {name: np.load(io.BytesIO(members[name])) for name in (indices, starts)}
    old[starts][1] = 10**6
    for name, array, message in [
        (indices, old[indices] + 10**6, "indices must be"),
        (indices, -1 - old[indices], "indices must be"),
        (starts, old[starts], "descends"),
        (data, np.array([{}]), "allow_pickle"),
        (data, np.empty((10**12, 0)), "over the limit"),
    ]:
        assert message in refusal(zipped(members | {name: npy(array)}), tmp_path)


def test_a_file_that_unpacks_past_the_limit(files, tmp_path, monkeypatch):
    monkeypatch.setattr("hyperweft.io.limits.FREE_BYTES", 10**6)
    swollen = files["numbers"] | {"0.npy": npy(np.zeros(10**6))}
    assert "it unpacks to over" in refusal(zipped(swollen), tmp_path)
