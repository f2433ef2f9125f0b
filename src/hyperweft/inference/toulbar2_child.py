"""The program that `toulbar2.py` starts: arrays in, labels out. It does not import Hyperweft."""

import json
import math
import sys
from pathlib import Path

import numpy as np


def main(question: str, answer: str, seconds: str) -> None:
    import pytoulbar2

    with np.load(question) as arrays:
        sizes, starts, members, offsets, costs, cutoff = (
            arrays[name].tolist()
            for name in ("sizes", "starts", "members", "offsets", "entries", "cutoff")
        )
    problem = pytoulbar2.CFN(cutoff)
    try:
        for variable, size in enumerate(sizes):
            problem.AddVariable(f"x{variable}", range(size))
        for factor in range(len(starts) - 1):
            scope = members[starts[factor] : starts[factor + 1]]
            problem.AddFunction(scope, costs[offsets[factor] : offsets[factor + 1]])
        # The parent keeps the time. This later limit ends a child that has lost its parent.
        solution = problem.Solve(timeLimit=min(math.ceil(float(seconds)) + 2, 10**8))
    except problem.Contradiction:
        solution = None
    found = {"labels": solution and solution[0], "complete": not problem.Option.limited}
    Path(answer).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
