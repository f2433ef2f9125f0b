"""`help()` is enough: every public function says what it returns, and has an example that runs."""

import doctest
import inspect
import shutil
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import get_origin

import numpy as np
import pytest

import hyperweft as hw

ROOT = Path(__file__).resolve().parents[2]
PARTS = "", ".calculus", ".estimators", ".generators", ".metrics", ".structure"


def public():
    for module in (import_module(f"hyperweft{part}") for part in PARTS):
        own = [n for n, v in vars(module).items() if inspect.getmodule(v) is module and n[0] != "_"]
        for name in getattr(module, "__all__", own):
            item = getattr(module, name)
            is_error = inspect.isclass(item) and issubclass(item, Exception)
            if callable(item) and not is_error:
                yield pytest.param(item, id=f"{module.__name__}.{name}")


@pytest.mark.parametrize("item", list(public()))
def test_help_is_enough(item, tmp_path, monkeypatch):
    text = inspect.cleandoc(item.__doc__)
    if inspect.isfunction(item):
        result = inspect.signature(item).return_annotation
        is_context_manager = get_origin(result) is Iterator
        assert "\nReturns:\n" in text or result is None or is_context_manager

    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert "\nExample:\n" in text
    example = doctest.DocTestParser().get_doctest(text, {"hw": hw, "np": np}, "help", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted
    assert not outcome.failed
