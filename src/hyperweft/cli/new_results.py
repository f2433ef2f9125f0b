"""A model's results for new rows: as columns, and summed up for people."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.checks import counted
from hyperweft.cli.answers import answer_columns
from hyperweft.cli.names import name_column
from hyperweft.core.results.base import numbered
from hyperweft.io.table import Skipped
from hyperweft.report.words import amount

if TYPE_CHECKING:
    from hyperweft.api.new_rows import Model, NewRows

SHOWN = 8


def result_columns(
    new: "NewRows", model: "Model", probabilities: bool, names: bool
) -> dict[str, Any]:
    if model.verb == "embed":
        return numbered("x", new.coordinates)
    if model.classes is not None:
        return answer_columns(new, model.classes, probabilities)
    named = name_column(new.labels, model.names) if names else {}
    confidence = from_numpy(new.confidence.round(4), new.reached)
    flags = {} if new.unfamiliar is None else {"unfamiliar": new.unfamiliar}
    return {model.verb: new.labels, **named, "confidence": confidence, **flags}


@dataclass
class Tally:
    """What the summary says of some new rows. Those of a long table are added up run by run."""

    rows: int = 0
    unreached: int = 0
    unfamiliar: int = 0
    sizes: Counter[Any] = field(default_factory=Counter)
    extremes: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()
    skipped: Skipped = field(default_factory=Skipped)

    @classmethod
    def of(cls, new: "NewRows", model: "Model") -> Self:
        unfamiliar = 0 if new.unfamiliar is None else int(new.unfamiliar.sum())
        tally = cls(len(new.reached), int((~new.reached).sum()), unfamiliar, notes=new.notes)
        if model.verb == "embed" or not len(found := new.labels[new.reached]):
            return tally
        if new.interval is not None:
            tally.extremes = float(found.min()), float(found.max())
        elif new.codes is None:
            tally.sizes.update(chain(*found))
        else:
            sizes = np.bincount(new.codes[new.reached])
            names = np.arange(len(sizes)) if model.classes is None else model.classes[: len(sizes)]
            tally.sizes += Counter(dict(zip(names.tolist(), sizes.tolist(), strict=True)))
        return tally

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.unreached += other.unreached
        self.unfamiliar += other.unfamiliar
        self.sizes += other.sizes
        if both := self.extremes + other.extremes:
            self.extremes = min(both), max(both)
        seen = set(map(_topic, self.notes))
        self.notes += tuple(each for each in other.notes if _topic(each) not in seen)

    def gist(self, verb: str) -> str:
        """How many of the rows got each of the commonest answers."""
        opening = f"Applied to {counted(self.rows, 'new row')}"
        if self.extremes:
            return f"{opening}: values from {' to '.join(map(amount, self.extremes))}."
        link = "in cluster" if verb == "cluster" else "labelled"
        commonest = sorted(self.sizes.items(), key=lambda each: (-each[1], str(each[0])))[:SHOWN]
        shown = [f"{size:,} {link} {name}" for name, size in commonest]
        shown += ["..."] * (len(self.sizes) > SHOWN)
        return f"{opening}: {', '.join(shown)}." if shown else f"{opening}."

    def doubts(self, verb: str) -> list[str]:
        known = "cluster" if verb == "cluster" else "labelled one"
        return [
            *[f"Unfamiliar: {counted(self.unfamiliar, 'new row')} unlike every {known}."]
            * bool(self.unfamiliar),
            *[f"No evidence reaches {counted(self.unreached, 'new row')}."] * bool(self.unreached),
        ]


def _topic(note: str) -> tuple[str, str]:
    """A note opens with its column and ends with its point; the figures lie between."""
    return note.partition(",")[0], note.rpartition(" ")[2]
