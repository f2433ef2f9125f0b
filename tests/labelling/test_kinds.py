"""Numbers, tags and text, through the function, the estimators and the commands."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import run
from sklearn.metrics import f1_score, r2_score

import hyperweft as hw
from hyperweft.estimators import HypergraphClassifier, HypergraphRegressor

TOPICS = {
    "card": ["card", "plastic", "swallowed"],
    "fee": ["charged", "commission", "surcharge"],
    "loan": ["borrow", "mortgage", "interest"],
}
FILLERS = ["please", "why", "is", "my", "the", "what", "about", "today", "help", "thanks"]


def houses(count=700):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"area": rng.normal(90, 20, count).round(1), "town": rng.choice(["Ely", "Rye"], count)}
    )
    price = np.exp(frame.area / 25 + (frame.town == "Ely") + 0.1 * rng.normal(size=count))
    return frame, (100 * price).round(2).to_numpy()


def questions(count=400, most=1):
    """Sentences, with endings that make most of their telling words unique."""
    rng, texts, topics = np.random.default_rng(0), [], []
    for _ in range(count):
        topics.append(
            tuple(sorted(rng.choice(list(TOPICS), rng.integers(most) + 1, False).tolist()))
        )
        words = [rng.choice(TOPICS[t]) + "".join(rng.choice(list("qxzjkw"), 4)) for t in topics[-1]]
        texts.append(" ".join(rng.permutation([*words, *rng.choice(FILLERS, 4)])))
    return pd.DataFrame({"text": texts}), topics


def marked(tags):
    return np.array([[topic in each for topic in TOPICS] for each in tags], int)


def test_numbers_have_intervals_that_hold_and_widen_with_the_amount():
    frame, price = houses()
    result = hw.label(frame, dict(enumerate(price[:150])) | {3: 20 * price[3]})
    assert (result.kind, result.labels[3], len(result.classes)) == ("number", 20 * price[3], 0)
    assert result.suspects[0].vertex == 3
    result = hw.label(frame, dict(enumerate(price[:150])))
    found, (low, high), true = result.labels[150:], result.interval[150:].T, price[150:]
    assert 0.9 < r2_score(true, found) == pytest.approx(result.expected_r2, abs=0.05)
    assert result.expected_error == pytest.approx(np.abs(found - true).mean(), rel=0.3)
    for half in np.array_split(np.argsort(found), 2):
        assert 0.83 < np.mean((low <= true)[half] & (true <= high)[half]) < 0.97
    why = result.explain(int(price.argmax()))
    assert (why.edges[0].edge.column, why.edges[0].effect > 0) == ("area", True)
    assert list(result.to_frame())[:3] == ["label", "low", "high"]


def test_numbers_and_tags_walk_along_a_network_and_reach_new_vertices():
    h, truth = hw.generators.planted_partition(600, 2_000, 3, purity=0.8)
    values = 10.0 * truth + np.random.default_rng(0).normal(size=600)
    result = hw.label(h.incidence, dict(enumerate(values[:90])))
    assert r2_score(values[90:], result.labels[90:]) > 0.85
    assert r2_score(values, hw.extend(h.incidence, result)(h.incidence).labels) > 0.85
    tags = [[("a",), ("a", "b"), ()][each] for each in truth]
    result = hw.label(h, dict(enumerate(tags[:90])))
    assert np.mean([a == b for a, b in zip(result.labels, tags, strict=True)]) > 0.9


@pytest.mark.parametrize(
    ("labels", "kind", "note"),
    [
        ([0, 1, 2] * 5, "category", None),
        ([0.5, 1.5] * 8, "category", None),
        (list(range(1, 8)) * 2, "category", "kind='number'"),
        (list(range(20)), "category", "kind='number'"),
        (list(range(3, 2_000, 67)), "category", "kind='number'"),
        ([37 * n * n for n in range(20)], "number", "kind='category'"),
        ([f"${1000 + 71.3 * n:,.2f}" for n in range(12)], "number", None),
        (["a|b", "b", "c|a"] * 3, "tags", "kind='category'"),
        (["Yes, often", "Yes, seldom", "No; never"] * 3, "category", None),
        ([["a"], {"b", "a"}, ()] * 3, "tags", None),
    ],
)
def test_the_kind_is_told_from_the_labels_and_doubt_is_noted(labels, kind, note):
    result = hw.label(houses(60)[0], dict(enumerate(labels)))
    about = [each for each in result.notes if "kind=" in each]
    assert result.kind == kind
    assert note in about[0] if note else not about


def test_what_does_not_suit_a_kind_is_refused():
    frame, price = houses(60)
    with pytest.raises(hw.InputError, match="they include 'dear'"):
        hw.label(frame, {0: "12", 1: "dear"}, kind="number")
    with pytest.raises(hw.InputError, match=r"only the default method takes.*kind='category'"):
        hw.label(frame, price, method="spread")
    with pytest.raises(hw.InputError, match="balanced is for classes"):
        hw.label(frame, price, balanced=True)
    with pytest.raises(hw.InputError, match="hold no tag"):
        hw.label(frame, {0: []})


def test_text_counts_through_pieces_of_words():
    frame, topics = questions()
    truth = np.array(topics)[:, 0]
    result = hw.label(frame, dict(enumerate(truth[:40])))
    assert np.mean(result.labels == truth) > 0.95
    new = hw.extend(frame, result)({"text": ["MORTGAGES!", None]})
    assert new.labels.tolist() == ["loan", None]


def test_text_needs_no_spaces_and_adds_to_other_columns():
    rng = np.random.default_rng(0)
    word, big = rng.integers(2, size=(2, 300))
    # The same characters in another order: only their pairs tell the two apart.
    texts = [
        "".join(rng.choice(list("的一是在不了有和人这中大"), 8)) + ("京东", "东京")[w] for w in word
    ]
    frame = pd.DataFrame({"text": texts, "size": 5 * big + rng.normal(size=300)})
    result = hw.label(frame, dict(enumerate(np.array(list("abcd"))[2 * word + big][:120])))
    assert np.mean(result.labels == np.array(list("abcd"))[2 * word + big]) > 0.9


def test_tags_are_found_and_their_f1_is_foreseen():
    frame, topics = questions(most=2)
    result = hw.label(frame, dict(enumerate("|".join(each).upper() for each in topics[:3])) | {
        row: list(topics[row]) for row in range(3, 90)})  # fmt: skip
    found = marked([[tag.lower() for tag in tags] for tags in result.labels])
    f1 = f1_score(marked(topics)[90:], found[90:], average="micro")
    assert len(result.classes) == 3
    assert 0.9 < f1 == pytest.approx(result.expected_f1, abs=0.05)
    assert result.explain(200).label == result.labels[200]


def test_the_estimators_take_numbers_and_tags(tmp_path):
    frame, price = houses(300)
    HypergraphRegressor().fit(frame, np.where(np.arange(300) < 80, price, np.nan)).save(
        path := tmp_path / "m"
    )
    low, high = hw.load_model(path).predict_interval(frame).T
    assert (
        hw.load_model(path).score(frame, price)
        > 0.9
        < 0.1 + np.mean((low < price) & (price < high))
    )

    frame, topics = questions(200, most=2)
    y = np.column_stack([np.zeros(200, int), marked(topics)])
    HypergraphClassifier().fit(frame, np.where(np.arange(200)[:, None] < 90, y, -1)).save(path)
    fitted = hw.load_model(path)
    assert np.mean(fitted.predict(frame) == y) > 0.95
    assert np.mean(fitted.predict_proba(frame).round() == y) > 0.95
    assert fitted.score(frame, y) == np.mean((fitted.predict(frame) == y).all(axis=1))
    listed = HypergraphClassifier().fit(frame, [*map(list, topics[:90]), *[None] * 110])
    assert listed.score(frame, topics) > 0.85
    assert listed.predict(frame[:1])[0] == topics[0]


@pytest.mark.parametrize("kind", ["category", "number", "tags"])
def test_from_no_labels_to_a_saved_model_and_a_report(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, truth = houses(200) if kind == "number" else questions(200, 1 + (kind == "tags"))
    truth = np.array([each if kind == "number" else "|".join(each) for each in truth])
    frame.assign(answer=None, truth=truth).to_csv("in.csv", index=False)
    command = [
        "label",
        "in.csv",
        "--target",
        "answer",
        "--column",
        f"answer={kind}",
        "--truth",
        "truth",
    ]
    for name in ("one.csv", "two.csv"):
        assert run(*command, "--suggest", 30, "-o", name).exit_code == 0
        asked = pd.read_csv(name)
        asked.assign(label=truth[asked.vertex]).to_csv(name, index=False)
        assert "holds labels" in run(*command, "--suggest", 30, "-o", name).stderr
        command += ["--labels", name]
    more = ["--probabilities"] * (kind != "number")
    files = "-o", "out.csv", "--save-model", "m.hwm", "--report", "r.html", "--summary", "s.json"
    said = run(*command, *more, *files, "--explain", 5).stderr
    assert run("apply", "m.hwm", "in.csv", *more, "-o", "new.csv").exit_code == 0
    out, new, facts = (
        pd.read_csv("out.csv"),
        pd.read_csv("new.csv"),
        json.loads((tmp_path / "s.json").read_text()),
    )
    assert (facts["kind"], facts["known"]) == (kind, 60)
    phrase = {"category": "accuracy", "number": "error", "tags": "F1 score"}[kind]
    assert f"Expected {phrase}" in said
    assert f"Expected {phrase}" in (tmp_path / "r.html").read_text()
    if kind == "number":
        assert facts["scores"]["r2"] == pytest.approx(
            r2_score(truth[~out.known], out.label[~out.known]), abs=1e-3
        )
        assert new.label[~out.known].to_numpy() == pytest.approx(out.label[~out.known], rel=1e-2)
    else:
        assert 1 - facts["scores"]["error"] == pytest.approx(
            np.mean((out.label == truth)[~out.known])
        )
        assert np.mean(new.label == truth) > 0.8
        assert new.p_fee.to_numpy() == pytest.approx(out.p_fee, abs=1e-3)


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.integers(0, 11), min_size=2, max_size=12, unique=True), min_size=1, max_size=8
    ),
    st.dictionaries(st.integers(0, 11), st.sampled_from([0, 0.5, -3, 1e150, 7]), min_size=1),
    st.sampled_from(["number", "tags"]),
    st.booleans(),
)
def test_any_small_input_gives_answers_of_its_kind(edges, known, kind, as_table):
    data = hw.Hypergraph.from_edges(edges, vertices=range(12))
    if as_table:
        data = pd.DataFrame(data.incidence.toarray() > 0).assign(size=np.arange(12) / 3)
    known = known if kind == "number" else {v: (f"t{each}",) for v, each in known.items()}
    result = hw.label(data, known, kind=kind)
    assert {vertex: result.labels[vertex] for vertex in known} == known
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    if kind == "number":
        low, high = result.interval[result.reached].T
        assert (low <= result.labels[result.reached]).all()
        assert (result.labels[result.reached] <= high).all()
    assert not result.known[result.suggest(3)].any()
    assert np.isfinite([each.effect for each in result.explain(0).edges]).all()


def test_a_wrong_tag_is_a_suspect():
    frame, topics = questions(most=2)
    row = topics.index(("card",))
    result = hw.label(frame, dict(enumerate(topics[:200])) | {row: ("card", "loan", "fee")})
    assert [each[:3] for each in result.suspects] == [(row, ("card", "fee", "loan"), ("card",))]


def test_a_class_learns_the_words_of_its_unlabelled_members():
    rng, truth = np.random.default_rng(0), np.arange(900) % 6
    words = np.array(["".join(each) for each in rng.choice(list("abcdefghijklmnop"), (360, 6))])
    topics = np.where(rng.random((900, 8)) < 0.55, truth[:, None], rng.integers(6, size=(900, 8)))
    texts = [" ".join(each) for each in words[6 * rng.integers(60, size=(900, 8)) + topics]]
    result = hw.label(pd.DataFrame({"text": texts}), dict(enumerate(truth[:60])))
    assert np.mean(result.labels == truth) > 0.8


@pytest.mark.parametrize("word", ["tbd", "ask Ann"])
def test_a_stray_word_among_numbers_is_no_answer(word):
    frame, price = houses(200)
    result = hw.label(frame, dict(enumerate(map(str, price[:60]))) | {3: word})
    assert (result.kind, result.known.sum()) == ("number", 59)
    said = [note for note in result.notes if word in note]
    assert said == [f"Took {word!r} in 1 row of the labels as unknown."]


def test_the_command_says_once_that_a_placeholder_is_a_class(tmp_path):
    frame = houses(60)[0]
    frame.assign(kind=[*"ab" * 5, "tbd", *[""] * 49]).to_csv(tmp_path / "in.csv", index=False)
    done = run("label", tmp_path / "in.csv", "--target", "kind", "-o", tmp_path / "out.csv")
    assert done.output.count("Took 'tbd'") == 1


@pytest.mark.parametrize("text", ["h0,a;b\nh1,b;c\n", "h0;a|b\nh1;b|c\n"])
def test_tags_in_a_label_file_without_a_header(tmp_path, text):
    houses(40)[0].rename("h{}".format).to_csv(tmp_path / "in.csv", index_label="id")
    (known := tmp_path / "known.csv").write_text(text)
    run("label", tmp_path / "in.csv", "--id", "id", "--labels", known, "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").label[:2].tolist() == ["a|b", "b|c"]


@pytest.mark.parametrize("wild", [{3: 99999.0}, {3: -99999.0}, {3: 99999.0, 8: 99999.0}])
def test_a_wild_number_is_kept_and_named_but_does_not_spoil_the_rest(wild):
    frame = houses(300)[0]
    true = (3 * frame.area + np.random.default_rng(1).normal(0, 10, 300)).to_numpy()
    result = hw.label(frame, dict(enumerate(true[:100])) | wild)
    assert np.abs(result.labels - true)[100:].mean() < 10.5  # The noise alone gives 8.
    assert result.labels[3] == wild[3]
    assert {each.vertex for each in result.suspects[: len(wild)]} == set(wild)


def test_huge_numbers_that_the_data_accounts_for_are_learned():
    frame = houses(400)[0].assign(town=np.where(np.arange(400) % 25, "Ely", "Rye"))
    true = (frame.area * np.where(frame.town == "Rye", 100, 1)).to_numpy()
    result = hw.label(frame, dict(enumerate(true[:100])))
    assert np.median(result.labels[100::25]) > 3000
