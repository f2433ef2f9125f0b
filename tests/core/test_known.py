"""One rule for which labels are unknown, and which are equal, in every interface."""

import pickle

import numpy as np
import pandas as pd
import pytest
from samples import put, run
from sklearn.model_selection import GridSearchCV

import hyperweft as hw
from hyperweft.estimators import HypergraphClassifier

N = 60
KINDS = ["cat", "dog"] * (N // 2)
TABLE = pd.DataFrame(
    {
        name: [kind + str(i % step) for i, kind in enumerate(KINDS)]
        for name, step in (("a", 3), ("b", 5))
    }
)
MARKS = ["NA", "NaN", "NULL", "\\N", "?", -1, "-1", np.nan, None, ""]


@pytest.mark.parametrize("mark", MARKS, ids=repr)
def test_a_mark_in_most_rows_is_unknown(mark):
    known = KINDS[:20] + [mark] * (N - 20)
    assert hw.label(TABLE, known).labels.tolist() == KINDS
    assert HypergraphClassifier().fit(TABLE, known).transduction_.tolist() == KINDS


@pytest.mark.parametrize("mark", ["NA", np.nan], ids=repr)
def test_also_in_a_grid_search(mark):
    search = GridSearchCV(HypergraphClassifier(method="spread"), {"alpha": [0.5]})
    search.fit(TABLE, KINDS[:30] + [mark] * 30)
    assert (search.best_estimator_.classes_.tolist(), search.best_score_) == (["cat", "dog"], 1)


@pytest.mark.parametrize(("name", "other"), [("NA", "EU"), (-1, 5)])
def test_beside_gaps_or_in_a_mapping_it_is_a_class(name, other):
    for known in ({0: name, 1: other}, [name, other] * 29 + [None] * 2):
        assert hw.label(TABLE, known).labels.tolist() == [name, other] * (N // 2)


def test_equal_labels_are_one_class(tmp_path):
    assert len(hw.label(TABLE, {0: "hid", 1: "hId", 2: "Aa", 3: "AA"}).classes) == 4
    assert hw.label(TABLE, {0: "Cat", 2: "cat ", 4: "Cat", 1: 1, 3: "1.0"}).classes.tolist() == [
        "Cat",
        1,
    ]
    assert len(hw.label(TABLE, {0: "Cat", 2: "cat", 1: "007", 3: "7"}, keep_case=True).classes) == 4
    TABLE.assign(y=[0, 1] * 3 + [np.nan] * (N - 6)).to_csv(table := tmp_path / "t.csv", index=False)
    known, truth = put(tmp_path, "k.csv", "8,0\n9,1\n"), put(tmp_path, "t.txt", "0\n1\n" * 30)
    result = run("label", table, "--target", "y", "--labels", known, "--truth", truth)
    assert {line.split(",")[3] for line in result.stdout.splitlines()[1:]} == {"0.0", "1.0"}
    assert "error 0.0%" in result.stderr


def test_a_pickled_labelling_holds_no_hypergraph():
    stored = pickle.dumps(hw.label(TABLE, {0: "cat", 1: "dog"}))
    assert b"Hypergraph" not in stored
    with pytest.raises(hw.InputError, match="pickled"):
        pickle.loads(stored).suggest(1)
