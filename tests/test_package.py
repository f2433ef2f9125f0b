"""The package, installed with no extras outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
UV = os.environ.get("UV") or shutil.which("uv")

pytestmark = pytest.mark.skipif(UV is None, reason="needs uv, which `python dev.py test` brings")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], cwd=ROOT, check=True)


@pytest.fixture(scope="module", params=["wheel", "git"])
def hyperweft(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        uv("build", "--out-dir", folder)
        source = next(folder.glob("*.whl"))
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    uv("export", "--frozen", "--no-emit-project", "--no-hashes", "-o", folder / "pins.txt")
    uv("venv", "--python", sys.executable, folder / "env")
    uv("pip", "install", "--python", folder / "env", "-c", folder / "pins.txt", source)
    program = shutil.which("hyperweft", path=folder / "env" / Path(sys.executable).parent.name)
    return lambda *arguments: subprocess.run(
        [program, *arguments], cwd=folder, capture_output=True, text=True
    )


def test_the_main_job_runs(hyperweft, tmp_path):
    done = hyperweft("cluster", ROOT / "examples/customers.csv", "--report", tmp_path / "a.html")
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == 501
    assert "data:image/" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_missing_extra_is_named(hyperweft, tmp_path):
    (model := tmp_path / "model.uai").write_text("MARKOV 1 2 1 1 0 2 1 3")
    for arguments, extra in [
        (["cluster", ROOT / "examples/customers.csv", "--workers", "2"], "distributed"),
        (["infer", model, "--method", "toulbar2"], "proofs"),
    ]:
        done = hyperweft(*arguments)
        assert (done.returncode, f"'.[{extra}]'" in done.stderr) == (2, True), done.stderr
