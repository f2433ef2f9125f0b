"""The public tables and networks, with their true classes. The data folder credits each one."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from benchmarks.harness import SHARED

DATA = SHARED / "data"

# The file, the class column, and the other columns that are left out.
_TABLE_FILES = {
    "mushroom": ("agaricus-lepiota.data", 0, []),
    "cancer": ("breast-cancer-wisconsin.data", 10, [0]),
    "chess": ("kr-vs-kp.data", 36, []),
    "congress": ("house-votes-84.data", 0, []),
    "zoo": ("zoo.data", 17, [0]),
    "nursery": ("nursery.data", 8, []),
    "letter": ("letter-recognition.data", 0, []),
    "adult": ("adult.data.gz", 14, []),
    "soybean": ("soybean.csv", 35, []),
}
_STALK_ROOT = 11

TABLES = tuple(_TABLE_FILES)
NETWORKS = (
    "20news",
    "contact-high-school",
    "contact-primary-school",
    "email-Eu-core",
    "house-committees",
    "senate-committees",
    "senate-bills",
    "walmart-trips",
    "coauthorship-cora",
    "coauthorship-dblp",
    "cocitation-citeseer",
    "cocitation-cora",
    "cocitation-pubmed",
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`data` is a frame or a sparse incidence matrix; `truth` numbers the classes from 0.

    Each of `splits` lists the vertices whose labels are known.
    """

    data: pd.DataFrame | sp.csr_array
    truth: np.ndarray
    features: sp.csr_array | None = None
    splits: tuple[np.ndarray, ...] = ()

    @property
    def n_classes(self) -> int:
        return len(np.unique(self.truth))

    def largest_component(self) -> "Dataset":
        """A network cut to its largest component, without splits. A table stays as it is."""
        if isinstance(self.data, pd.DataFrame):
            return self
        star = sp.block_array([[None, self.data], [self.data.T, None]])
        component = connected_components(star, directed=False)[1][: len(self.truth)]
        kept = np.flatnonzero(component == np.bincount(component).argmax())
        rows = self.data[kept]
        return Dataset(
            rows[:, np.flatnonzero(rows.sum(axis=0))],
            _codes(self.truth[kept]),
            None if self.features is None else self.features[kept],
        )


def load(name: str, folder: Path = DATA) -> Dataset:
    """Any of `TABLES` or `NETWORKS`."""
    if name == "20news":
        return _newsgroups(folder)
    return table(name, folder) if name in TABLES else network(name, folder)


def table(name: str, folder: Path = DATA, *, as_published: bool = False) -> Dataset:
    """Every column but class and id, with `?` as a value. Letter is cut to A to E.

    `as_published` also drops mushroom's stalk-root, as the Laplacian papers do.
    """
    file, target, dropped = _TABLE_FILES[name]
    frame = pd.read_csv(
        Path(folder, "tables", file),
        header=0 if file.endswith(".csv") else None,
        skipinitialspace=True,
        keep_default_na=False,
    )
    if name == "letter":
        frame = frame[frame[target] <= "E"].reset_index(drop=True)
    if name == "mushroom" and as_published:
        dropped = [_STALK_ROOT]
    data = frame.drop(columns=frame.columns[[target, *dropped]]).rename(columns=str)
    return Dataset(data, _codes(frame.iloc[:, target]))


def network(name: str, folder: Path = DATA) -> Dataset:
    """The whole network, with its features and splits if it has them."""
    home = Path(folder, "networks", name)
    truth = np.loadtxt(home / "labels.txt", int)
    edges = _lists(next(home.glob("edges.txt*")))
    members, starts = np.concatenate(edges), np.cumsum([0, *map(len, edges)])
    shape = len(truth), len(edges)
    incidence = sp.csc_array((np.ones(len(members)), members, starts), shape).tocsr()
    incidence.sum_duplicates()
    incidence.data[:] = 1
    found = Dataset(incidence, _codes(truth))
    if (home / "features.npz").exists():
        found = replace(found, features=sp.csr_array(sp.load_npz(home / "features.npz")))
    if (home / "splits.txt").exists():
        found = replace(found, splits=tuple(_lists(home / "splits.txt")))
    return found


def _newsgroups(folder: Path) -> Dataset:
    stored = scipy.io.loadmat(Path(folder, "tables", "20news_w100.mat"))
    incidence = sp.csr_array(stored["documents"].T, dtype=float)
    return Dataset(incidence, _codes(stored["newsgroups"].ravel()))


def _lists(path: Path) -> list[np.ndarray]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [np.array(line.split(","), int) for line in lines]


def _codes(classes: np.ndarray | pd.Series) -> np.ndarray:
    return np.unique(np.asarray(classes), return_inverse=True)[1]
