"""Choose a method's settings by how well they predict known labels that are held out."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hyperweft.basics.progress import on_progress, report
from hyperweft.core.known import KnownLabels
from hyperweft.models.folds import Folds

# From several training sets, a setting at a time: the class that each gives every vertex, or -1.
type Predictions[Setting] = Callable[
    [list[KnownLabels]], Iterable[tuple[Setting, list[np.ndarray]]]
]

FOLDS = 5
# This many held-out labels measure an error well enough, so no more folds are run.
ENOUGH_HELD_OUT = 1_000


def validation_errors[Setting](
    known: KnownLabels,
    settings: Sequence[Setting],
    predict: Predictions[Setting],
    together: int,
    rng: np.random.Generator,
) -> dict[Setting, float]:
    """The error of each setting, with `together` folds predicted at a time.

    A missing prediction counts as a random guess.
    """
    needed = -(-ENOUGH_HELD_OUT * FOLDS // len(known.codes))
    folds = [held for _, held in Folds.deal(known.codes, FOLDS, rng)][:needed]
    numbers, guess = np.arange(len(known.codes)), 1 / len(known.classes)
    gains = dict.fromkeys(settings, 0.0)
    for first in range(0, len(folds), together):
        held = folds[first : first + together]
        steps = iter(predict([known.select(np.delete(numbers, fold)) for fold in held]))
        for done in range(len(settings)):
            report("Cross-validating", (first + len(held) * done / len(settings)) / len(folds))
            with on_progress(None):
                setting, answers = next(steps)
            for fold, answer in zip(held, answers, strict=False):
                guessed = answer[known.positions[fold]]
                hits = np.count_nonzero(guessed == known.codes[fold])
                gains[setting] += hits - guess * np.count_nonzero(guessed >= 0)
    total = sum(map(len, folds))
    return {setting: round(1 - guess - gain / total, 12) for setting, gain in gains.items()}
