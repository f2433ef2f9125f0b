"""What the user should be told about the clusters of a table."""

from collections.abc import Sequence

from hyperweft.basics.checks import listing
from hyperweft.clustering.tables.resampling import Division
from hyperweft.clustering.tables.segmentation import Segmentation
from hyperweft.tables.column import Column


def notes_on(
    found: Segmentation,
    division: Division | None,
    columns: Sequence[Column],
    k: int | None,
    count: int,
) -> tuple[str, ...]:
    """The verdict first. There are `count` clusters, of `k` asked for."""
    notes = _verdict(found, division, k, count)
    if k and count < k:
        notes.append(f"The data supports only {count} of the {k} clusters.")
    names, used = [each.name for each in columns], set(found.variables.columns.tolist())
    notes += [
        f"Left out {names[a]!r}, which follows from {names[b]!r}."
        for a, b in found.repeats.items()
        if a not in used and a != b
    ]
    if found.verdict not in ("groups", "continuum"):
        return tuple(notes)
    if found.set_aside:
        restated = listing([names[each] for each in found.set_aside])
        notes.append(
            f"The first clusters only restated {restated}; these are of the other columns."
        )
    if len(used) == 1:
        notes.append(
            f"The clusters only restate {names[min(used)]!r}; no other column adds to them."
        )
    told = {*used, *found.repeats, *found.set_aside}
    varied = [
        i for i, each in enumerate(columns) if len(each.values) > 1 and each.kind != "neighbours"
    ]
    if idle := [names[each] for each in varied if each not in told]:
        notes.append(f"Left out as unrelated to the other columns: {listing(idle)}.")
    return tuple(notes)


def _verdict(
    found: Segmentation, division: Division | None, k: int | None, count: int
) -> list[str]:
    if k == 1:
        return []
    if found.verdict is None:
        advice = "; give their number to divide it anyway" if count == 1 else ""
        return [f"There is too little data to tell clusters from chance{advice}."]
    if found.verdict == "none":
        outcome = "there is one cluster" if count == 1 else "these clusters are arbitrary"
        return [f"Found no structure: the columns are unrelated and have no gaps, so {outcome}."]
    if found.verdict == "continuum" and count == 1:
        return ["Found a continuum: the columns are related, but no cut through the rows helps."]
    if found.verdict == "continuum":
        return [
            f"Found a continuum: the columns are related, but no gap parts the rows. "
            f"The {count} clusters are cuts through one population, not natural groups."
        ]
    assert found.choice is not None
    if division is found.choice.chosen and found.choice.parts < count:
        return [
            f"Found groups: gaps part the {count} clusters into {found.choice.parts} sets. "
            "Those in one set touch or overlap."
        ]
    return ["Found groups: gaps part the clusters."]
