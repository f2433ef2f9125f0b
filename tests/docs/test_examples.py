"""The examples of the manual and the README run, a page at a time, in order; and those of the
last release still do, though what they print may differ.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```(python|pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:hyperweft|printf|head) (?:.*\\\n)*.*)", re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if FENCE.search(page.read_text(encoding="utf-8"))
]
RELEASE = "868d62c"
# The steps that the changelog asks of those examples.
UPGRADES = {"result.clarity": "result.stability"}


def git(*arguments):
    """Nothing, where there is no history to read."""
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8")
    return done.stdout


def released_pages():
    """The examples of each released page, unless today's page opens with the same."""
    names = git("ls-tree", "--name-only", RELEASE, "README.md", "docs/").split()
    if not names:
        yield pytest.param([], marks=pytest.mark.skip("the last release is not in git's history"))
    for name in (each for each in names if each.endswith(".md")):
        old, page = FENCE.findall(git("show", f"{RELEASE}:{name}")), ROOT / name
        new = FENCE.findall(page.read_text(encoding="utf-8")) if page.exists() else []
        if inputs(old) != inputs(new)[: len(inputs(old))]:
            yield pytest.param(old, id=page.stem)


def inputs(blocks):
    """What the reader types, as pairs of a language and a piece of code."""
    pieces = []
    for language, block in blocks:
        if language == "console":
            pieces += [("shell", each) for each in COMMAND.findall(block)]
        elif language == "pycon":
            examples = doctest.DocTestParser().get_examples(block)
            pieces += [("python", each.source) for each in examples if not each.exc_msg]
        else:
            pieces.append(("python", block))
    return pieces


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("blocks", list(released_pages()))
def test_released_examples(blocks):
    names = {}
    for language, released in inputs(blocks):
        code = reduce(lambda text, step: text.replace(*step), UPGRADES.items(), released)
        if language == "shell":
            shell(code)
        else:
            exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples(page):
    names = {}
    for language, block in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(example, clear_globs=False).failed
            names = example.globs
        else:
            for command in COMMAND.findall(block):
                shell(command)
