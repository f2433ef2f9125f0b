"""`python -m benchmarks [SUITE ...]` prints Hyperweft beside its peers, as ratios."""

import argparse
import pkgutil
from importlib import import_module

import benchmarks

SUPPORT = {"__main__", "awkward_tables", "datasets", "harness", "mixed_tables"}
SUITES = sorted({module.name for module in pkgutil.iter_modules(benchmarks.__path__)} - SUPPORT)

parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
chosen = parser.parse_args().suites or SUITES
if unknown := set(chosen) - set(SUITES):
    parser.error(f"there is no suite {unknown.pop()!r}")
for suite in chosen:
    print(f"\n== {suite} ==", flush=True)
    import_module(f"benchmarks.{suite}").run()
