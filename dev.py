"""Set up this checkout from its lock file, and run a task in it. It needs only Python 3.11.

python dev.py demo [OPTION ...]   cluster the example table
python dev.py test [OPTION ...]   run the tests
python dev.py check               run ruff, mypy and the check of the layers
python dev.py bench [SUITE ...]   time Hyperweft beside its peers
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"

# For each task: what it needs beside the package, and its commands.
TASKS = {
    "demo": ("", ["hyperweft cluster examples/customers.csv --truth segment -o clusters.csv"]),
    "test": ("--all-extras --group test", ["pytest -q -n auto --maxprocesses 4 --dist loadfile"]),
    "check": (
        "--all-extras --group test",
        ["ruff check", "ruff format --check", "mypy", "lint-imports"],
    ),
    "bench": ("--all-extras --group bench", ["python -m benchmarks"]),
}


def run(*command: object) -> None:
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        sys.exit(status)


def uv() -> Path:
    """uv, in an environment of its own, so that nothing outside the checkout changes."""
    programs = TOOLS / ("Scripts" if os.name == "nt" else "bin")
    if not any(programs.glob("uv*")):
        run(sys.executable, "-m", "venv", TOOLS)
        run(programs / "python", "-m", "pip", "install", "--quiet", "uv")
    return programs / "uv"


def main(task: str = "", *extra: str) -> None:
    if task not in TASKS:
        sys.exit(__doc__)
    needs, commands = TASKS[task]
    options = ["--quiet", "--frozen", "--compile-bytecode", "--python", sys.executable]
    for command in commands:
        run(uv(), "run", *options, *needs.split(), *command.split(), *extra)


if __name__ == "__main__":
    main(*sys.argv[1:])
