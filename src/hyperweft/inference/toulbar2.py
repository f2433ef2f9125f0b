"""Branch and bound by toulbar2, the extra `proofs`.

It keeps global state, takes over signals and may end the process, so it runs in a child. The child
gets our tables as arrays and never opens a model file.
"""

import json
import math
import os
import signal
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.inference.search import Search

INSTALL = "run pip install '.[proofs]' in the Hyperweft checkout"
DEFAULT_SECONDS = 10.0
# toulbar2 works in integers: this many stand for all that the best known labels lose.
UNITS = 10**12
# How long the child has to write down its best labels once it is told to stop.
GRACE_SECONDS = 1.0


def is_installed() -> bool:
    return find_spec("pytoulbar2") is not None


def prove(search: Search, share: float = 1.0) -> None:
    """Look for better labels, or prove that there are none, in a share of the time left."""
    seconds = DEFAULT_SECONDS if search.deadline == math.inf else share * search.seconds_left
    if seconds <= 0:
        return
    factors, maxima = search.factors, search.factors.maxima()
    losses = np.repeat(maxima, np.diff(factors.offsets)) - factors.entries
    if search.feasible:
        worst = losses[factors.picked(search.labels)].sum()
    else:
        worst = 2 * factors.spreads().sum() or 1.0
    costs = np.rint(np.minimum(losses, worst) / worst * UNITS)
    # Only labels that cost less than this are of interest.
    cutoff = min(costs[factors.picked(search.labels)].sum(), UNITS)

    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "model.npz"), Path(folder, "answer.json")
        np.savez(question, **factors._replace(entries=costs)._asdict(), cutoff=cutoff)
        finished, complaint = _run([str(question), str(answer), str(seconds)], seconds)
        try:
            found = json.loads(answer.read_text())
        except OSError, ValueError:
            if finished:
                search.notes.append(f"toulbar2 failed: {complaint}")
            return
    if found["labels"] is not None:
        search.offer(np.clip(found["labels"], 0, factors.sizes - 1).astype(np.int32))
    if not (finished and found["complete"]):
        return
    if search.feasible and not search.proved and maxima.sum() - search.score < 1e-3 * worst:
        prove(search, share)  # The units were too coarse for labels that lose so little.
    else:
        search.bound_by(search.score)


def _run(arguments: list[str], seconds: float) -> tuple[bool, str]:
    """Whether the child ended by itself in time, and the last thing that it said."""
    script = str(Path(__file__).with_name("toulbar2_child.py"))
    with subprocess.Popen(
        [sys.executable, "-P", script, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as child:
        try:
            ticks = math.ceil(seconds * 4)
            for tick in range(ticks):
                report("proving", tick / ticks)
                if (output := _output(child, seconds / ticks)) is not None:
                    return True, output.rpartition("\n")[2] or f"exit status {child.returncode}"
            if os.name == "posix":
                child.send_signal(signal.SIGINT)
                _output(child, GRACE_SECONDS)
            return False, ""
        finally:
            child.kill()


def _output(child: subprocess.Popen[bytes], seconds: float) -> str | None:
    try:
        return child.communicate(timeout=seconds)[0].decode(errors="replace").strip()
    except subprocess.TimeoutExpired:
        return None
