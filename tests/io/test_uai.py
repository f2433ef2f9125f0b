import gzip

import numpy as np
import pytest

import hyperweft as hw
from hyperweft import FormatError
from hyperweft.io.uai import read_evidence, read_uai

MODEL = "MARKOV\n3\n2 2 3\n2\n1 0\n2 2 1\n\n2\n0.5 0\n\n6\n1 2\n3 4\n5 6\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="model.uai"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        MODEL,
        MODEL.replace("\n", "\r\n").replace(" ", "\t"),
        MODEL.replace("\n", " ").replace("MARKOV", "bayes").strip(),
        "# a title\n\n" + MODEL.replace("0.5 0", "5E-1 0e-999  # a remark"),
        MODEL.encode("utf-16"),
        MODEL.encode("utf-8-sig"),
    ],
)
def test_the_last_variable_changes_fastest(saved, content):
    model = read_uai(saved(content))
    assert model.domain_sizes.tolist() == [2, 2, 3]
    assert model.log_score([0, 0, 2]) == pytest.approx(np.log(0.5 * 5))
    assert model.log_score([1, 0, 2]) == -np.inf


def test_a_long_packed_file_is_read_whole(saved):
    entries = np.random.default_rng(0).random(60_000)
    text = f"MARKOV 1 60000 1 1 0 60000 {' '.join(map(str, entries))}"
    model = read_uai(saved(gzip.compress(text.encode(), 1), "long.uai.gz"))
    assert np.array_equal(model.log_entries, np.log(entries))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (MODEL, "", None, "empty"),
        ("MARKOV", "\nMARKOW", 2, "starts with MARKOV or BAYES, not 'MARKOW'"),
        ("\n3\n", "\n3000000000000\n", 14, "ends before 3,000,000,000,000 domain sizes"),
        ("2 2 3", "2 0 3", 3, "a domain size must be a whole number from 1"),
        ("3\n2\n", "3\n2.5\n", 4, "the number of factors must be a whole number"),
        ("\n1 0\n", "\n-1 0\n", 5, "the size of factor 0's scope"),
        ("2 2 1", "2 3 1", 6, "a variable must be a whole number from 0 to 2, not 3"),
        ("2 2 1", "2 1 1", 6, "factor 1 names variable 1 twice"),
        ("2 2 3", "2 99999 99999", 6, "factor 1 takes the tables over the limit"),
        ("0.5 0", "0,5 0", 9, "'0,5' is not a number; put spaces"),
        ("0.5 0", "0.5 1e-400", 9, "1e-400 is too small"),
        ("\n6\n", "\n5\n", 11, "factor 1 needs 6 entries, not 5"),
        ("3 4", "3 -4", 13, "factor 1 has the entry -4"),
        ("3 4", "nan 4", 13, "factor 1 has the entry nan"),
        ("5 6\n", "5\n\n", 14, "ends before the table of factor 1 is complete"),
        ("5 6\n", "5 6\n7", 15, "more numbers after the last table"),
    ],
)
def test_a_malformed_model_gets_file_line_and_cause(saved, old, new, line, cause):
    path = saved(MODEL.replace(old, new))
    with pytest.raises(FormatError, match=cause) as caught:
        read_uai(path)
    assert (caught.value.path, caught.value.line) == (path, line)


def test_no_truncated_model_is_accepted(saved):
    for length in range(len(MODEL) - 1):
        with pytest.raises(FormatError):
            read_uai(saved(MODEL[:length]))


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("2 2 1 0 0", {2: 1, 0: 0}),
        ("2\r\n 2 1\r\n 0 0\r\n", {2: 1, 0: 0}),
        ("1\n2 2 1 0 0\n", {2: 1, 0: 0}),
        ("1 1 1", {1: 1}),
        ("1\n1 1 1", {1: 1}),
        ("1\n0\n", {}),
        ("0", {}),
    ],
)
def test_evidence_with_and_without_a_count_of_samples(saved, text, evidence):
    assert read_evidence(saved(text, "e.evid"), read_uai(saved(MODEL))) == evidence


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", None, "empty"),
        ("1 0", 1, "calls for 2 numbers"),
        ("2\n1 0 1\n1 0 0", 1, "one sample"),
        ("2\n0 1\n3 0", 3, "a variable must be a whole number from 0 to 2, not 3"),
        ("2\n0 1\n1 2", 3, "variable 1 has the values 0 to 1, not 2"),
        ("2\n0 1\n0 0", 3, "observed as both 1 and 0"),
        ("1\nx 1", 2, "'x' is not a number"),
    ],
)
def test_malformed_evidence_gets_line_and_cause(saved, text, line, cause):
    with pytest.raises(FormatError, match=cause) as caught:
        read_evidence(saved(text, "e.evid"), read_uai(saved(MODEL)))
    assert caught.value.line == line


def test_a_conditional_table_that_does_not_sum_to_one_is_named(tmp_path):
    (path := tmp_path / "m.uai").write_text("BAYES 2 2 2 2 1 0 2 0 1 2 .4 .6 4 .9 .3 .1 .7")
    assert "table 1 sum to 1.2, 0.8" in hw.infer(path).notes[0]
    path.write_text("BAYES 2 2 2 2 1 0 2 0 1 2 .4 .6 4 .9 .1 .3 .7")
    assert not hw.infer(path).notes
