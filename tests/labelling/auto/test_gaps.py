"""Rows that lack cells which the labelled rows had, in a fit and as new rows."""

import numpy as np
import pandas as pd
import pytest

import hyperweft as hw

LABELS, OLD = 100, 400


def customers():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=OLD + 200)
    age = np.array([24, 44, 68])[group] + rng.normal(0, 4, len(group))
    frame = pd.DataFrame({"age": age, "region": rng.choice(["east", "west"], len(group))})
    return frame, group, 3 * age + rng.normal(0, 10, len(group))


def answers(frame, truth, empty, path):
    """Labels, confidences, flags and intervals of the last rows: from a saved model, or a fit."""
    known = dict(enumerate(truth[:LABELS].tolist()))
    frame.loc[OLD:, empty] = None
    if path is None:
        found, rows = hw.label(frame, known), slice(OLD, None)
    else:
        old = hw.Hypergraph.from_table(frame[:OLD])
        hw.extend(old, hw.label(old, known)).save(path)
        found, rows = hw.load_model(path)(frame[OLD:]), slice(None)
    interval = None if found.interval is None else found.interval[rows]
    return found.labels[rows], found.confidence[rows], found.unfamiliar[rows], interval


@pytest.fixture(params=["fit", "saved"])
def path(request, tmp_path):
    return tmp_path / "model.hwm" if request.param == "saved" else None


def test_a_class_is_a_guess_without_the_column_that_tells_it(path):
    frame, group, _ = customers()
    labels, confidence, unfamiliar, _ = answers(frame, group, "age", path)
    assert confidence.mean() == pytest.approx((labels == group[OLD:]).mean(), abs=0.15)
    assert unfamiliar.all()


def test_intervals_hold_without_the_column_that_tells_the_number(path):
    frame, _, amount = customers()
    *_, unfamiliar, interval = answers(frame, amount, "age", path)
    assert ((interval[:, 0] < amount[OLD:]) & (amount[OLD:] < interval[:, 1])).mean() > 0.85
    assert unfamiliar.all()


def test_the_expected_error_counts_the_rows_with_gaps():
    frame, _, amount = customers()
    frame.loc[OLD:, "age"] = None
    result = hw.label(frame, dict(enumerate(amount[:LABELS].tolist())))
    real = np.abs(result.labels - amount)[LABELS:].mean()
    assert result.expected_error == pytest.approx(real, rel=0.25)


def test_a_gap_in_a_column_of_noise_costs_nothing(path):
    frame, group, _ = customers()
    _, confidence, unfamiliar, _ = answers(frame, group, "region", path)
    assert confidence.mean() > 0.9
    assert unfamiliar.mean() < 0.05
