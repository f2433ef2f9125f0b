"""Known labels that are not what they seem."""

import pytest
from click.testing import CliRunner

from hyperweft.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(kinds, *options):
        rows = [f"K-{i},{'ab'[i % 2]},{kind}" for i, kind in enumerate(kinds)]
        (tmp_path / "t.csv").write_text("\n".join(["Customer No,side,kind", *rows]))
        return CliRunner().invoke(main, ["label", "t.csv", *options], catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize("gap", ["N/A", "?", "-", "NA", "NaN", "NULL", "\\N", "-1"])
def test_a_target_that_is_mostly_a_placeholder_is_unknown(run, gap):
    result = run(["x", "y"] + [gap] * 8, "--target", "kind")
    assert [line.split(",")[3] for line in result.stdout.splitlines()[1:]] == ["x", "y"] * 5
    assert f"{gap!r} in 8 rows of 'kind' as unknown".replace("\\", "") in result.stderr.replace(
        "\\", ""
    )


def test_otherwise_a_placeholder_is_a_class(run):
    result = run(["NA", "EU"] * 2 + [""] * 6, "--target", "kind")
    assert result.stdout.splitlines()[-2].startswith("K-8,a,,NA,")
    assert "Took 'NA' in 2 rows of the labels as a label" in result.stderr
    assert "nothing to fill" not in result.stderr


@pytest.mark.parametrize("pair", [("x", "y"), ("+", "-"), ("mild", "None")])
def test_a_full_target_leaves_nothing_to_fill(run, pair):
    result = run([pair[0]] * 3 + [pair[1]] * 7, "--target", "kind")
    assert result.exit_code == 0
    assert "There was nothing to fill" in result.stderr


def test_the_column_that_names_the_rows_joins_the_labels(run, tmp_path):
    (tmp_path / "known.csv").write_text("Customer No,kind\nK-0,x\nK-1,y\n")
    assert "by the column 'Customer No'" in run([""] * 6, "--labels", "known.csv").stderr
    assert run([""] * 6, "--labels", "known.csv", "--id", "Customer No").exit_code == 0
