"""`python -m experiments.laplacians DATA_FOLDER` reruns the experiments of both Laplacian papers.

It prints every figure that it plots. The folder must hold the UCI files under tables/.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from joblib import Memory

from experiments import saito, zhou

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures"
PARTS = {
    "zoo": zhou.zoo,
    "spreading": zhou.curves,
    "clustering": saito.clustering,
    "labelling": saito.labelling,
}


@dataclass(frozen=True)
class Study:
    """Where the data is and the results go. With no `draws`, each paper's own number is used."""

    folder: Path
    figures: Path
    draws: int | None
    cache: Path | None

    def cached(self, function):
        return Memory(self.cache, verbose=0).cache(function)

    def save(self, figure, name):
        self.figures.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.figures / f"{name}.png", dpi=100)


def main():
    parser = argparse.ArgumentParser(prog="experiments.laplacians", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--figures", type=Path, default=FIGURES, help="where to save the pictures")
    parser.add_argument("--draws", type=int, help="draws of known labels; by default the papers'")
    parser.add_argument("--cache", type=Path, help="a folder that keeps results for the next run")
    options = parser.parse_args()
    if not (options.data / "tables").is_dir():
        parser.error(f"{options.data} has no folder tables/")
    if options.draws is not None and options.draws < 1:
        parser.error("--draws must be at least 1")
    study = Study(options.data, options.figures, options.draws, options.cache)
    for part in options.parts:
        PARTS[part](study)


if __name__ == "__main__":
    main()
