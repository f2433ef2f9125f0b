"""Set up this checkout from its lock file, and run a task in it.

python dev.py demo [OPTION ...]   cluster the example table
python dev.py test [OPTION ...]   run the tests
python dev.py check               run ruff, mypy and the check of the layers
python dev.py docs                build the manual in docs/_build
python dev.py bench [SUITE ...]   time Hyperweft beside its peers
python dev.py oldest [OPTION ...] run the tests on the oldest dependencies that are declared
python dev.py newest [OPTION ...] run the tests on the newest

The tasks use the Python in `.python-version`: cvxpy, stim and ldpc have no builds for 3.15 yet.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
PYTEST = "pytest -q -n auto --maxprocesses 4 --dist loadfile"

# For each task: what it needs beside the package, and its commands.
TASKS = {
    "demo": ("", ["hyperweft cluster examples/customers.csv --truth segment -o clusters.csv"]),
    "test": ("--all-extras --group test", [PYTEST]),
    "check": (
        "--all-extras --group test",
        ["ruff check", "ruff format --check", "mypy", "lint-imports"],
    ),
    "docs": ("--all-extras --group docs", ["sphinx-build -q -W --keep-going docs docs/_build"]),
    "bench": ("--all-extras --group bench", ["python -m benchmarks"]),
}
RESOLUTIONS = {"oldest": "lowest-direct", "newest": "highest"}


def run(*command: object) -> None:
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        sys.exit(status)


def uv() -> Path:
    """uv, in an environment of its own, so that nothing outside the checkout changes."""
    if not any((TOOLS / PROGRAMS).glob("uv*")):
        run(sys.executable, "-m", "venv", TOOLS)
        run(TOOLS / PROGRAMS / "python", "-m", "pip", "install", "--quiet", "uv")
    return TOOLS / PROGRAMS / "uv"


def test_without_lock(resolution: str, *extra: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(uv(), "venv", "--quiet", folder)
        install = uv(), "pip", "install", "--quiet", "--compile-bytecode", "--python", folder
        wanted = "--requirements", "pyproject.toml", "--all-extras", "--group", "test"
        run(*install, "--resolution", resolution, *wanted, ".")
        run(Path(folder, PROGRAMS, "python"), "-m", *PYTEST.split(), *extra)


def main(task: str = "", *extra: str) -> None:
    if task in RESOLUTIONS:
        return test_without_lock(RESOLUTIONS[task], *extra)
    if task not in TASKS:
        sys.exit(__doc__)
    needs, commands = TASKS[task]
    options = ["--quiet", "--frozen", "--compile-bytecode"]
    for command in commands:
        run(uv(), "run", *options, *needs.split(), *command.split(), *extra)
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
