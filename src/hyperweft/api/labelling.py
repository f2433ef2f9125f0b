"""`label`."""

from dataclasses import replace
from typing import Any

import numpy as np

from hyperweft.api.data import as_evidence, as_hypergraph, run_method
from hyperweft.api.keys import by_vertex, labels_by_vertex
from hyperweft.api.sampling import is_sharded_table, on_sample
from hyperweft.backends.budget import check_job
from hyperweft.basics.checks import RandomState, check_count, check_random_state, listing
from hyperweft.basics.errors import InputError
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling

METHODS = {
    "auto": "labelling.auto.method:auto",
    "spread": "labelling.spread:spread",
    "p-laplacian": "labelling.p_laplacian:p_laplacian",
    "range": "labelling.range:range_labels",
}


def label(
    data: Any,
    known: Any,
    features: Any = None,
    method: str = "auto",
    *,
    kind: str | None = None,
    balanced: bool = False,
    keep_case: bool = False,
    random_state: RandomState = 0,
    **options: Any,
) -> Labelling:
    """Label every vertex, from a few known labels.

    The default method stacks several models by how well they predict known labels that are held
    out. It has nothing to tune. Its result has calibrated confidences, an `expected_accuracy` and
    `suspects`, and can `explain` a vertex or `suggest` which to label next.

    Args:
        data: A `Hypergraph`, a sparse incidence matrix, a data frame or a 2-D array.
        known: Labels by vertex id, or one for each vertex with `None` or NaN for unknown.
        features: For `"auto"`, a dense or sparse matrix or a data frame with a row for each
            vertex. NaN is a missing value.
        method: `"auto"`, `"spread"`, `"p-laplacian"` or `"range"`. With a `laplacian`, `"auto"`
            is `"spread"`.
        keep_case: Keep labels apart that differ only in case.
        kind: `"category"`, `"number"`, or `"tags"` for several labels a vertex, given as lists or
            as text such as `"a|b"`. By default it is told from the labels, with a note if unsure.
        balanced: Count each class or tag alike, however rare: more of a rare one are found, and
            more of those found are wrong. The probabilities stay the same.
        random_state: The seed for folds and samples.
        **options: Those of the method, below.

    Options of `"spread"`:
        - `alpha`: How far labels spread, above 0 and below 1; 0.9 by default.
        - `laplacian`: `"zhou"` (the default), `"saito"` or `"clique"`.
        - `decision`: `"mass"` (the default) divides each class's scores by their total before the
          largest wins; `"raw"` does not, as in the papers.
        - `tolerance`: The relative residual allowed in the linear system.

    Options of `"p-laplacian"` and `"range"`, which minimise an energy plus μ‖ψ − y‖²:
        - `p`: At least 1; for `"range"`, 1 or 2. Cross-validation chooses from a list, or by
          default from a few usual values.
        - `mu`: Above 0, and chosen in the same way.
        - `decision`: As for `"spread"`, or `"sign"`, a single ±1 column for two classes.
        - `tolerance`: The proved distance to the minimiser, relative to its distance from y.
        - `laplacian`: For `"p-laplacian"`, as for `"spread"`.
        - `solver`: For `"p-laplacian"`, `"quasi-newton"` (the default) or `"gauss-jacobi"`.

    Returns:
        A `Labelling`, with a label and a confidence for each vertex. The default's `reason` says
        which models were tried, and `parameters["models"]` gives each one's share.

    Example:
        >>> pets = hw.Hypergraph.from_edges([["tom", "kit", "puss"], ["rex", "fido"]])
        >>> result = hw.label(pets, {"tom": "cat", "rex": "dog"})
        >>> result.to_frame().loc[["puss", "fido"], "label"].tolist()
        ['cat', 'dog']

    References:
        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.

        Saito, Mandic and Suzuki (2018), Hypergraph p-Laplacian: a differential geometry view.
        AAAI 32.

        Breiman (1996), Stacked regressions. Machine Learning 24.
    """
    from hyperweft.labelling.kinds import of_kind

    if is_sharded_table(data):
        own = {
            "kind": kind,
            "balanced": balanced,
            "keep_case": keep_case,
            "random_state": random_state,
        }
        return on_sample(label, data, known, features=features, method=method, **own, **options)
    given = [name for name in options if options[name] is not None]
    if method == "auto" and given == ["laplacian"]:
        method = "spread"
    elif method == "auto" and given:
        raise InputError(
            f"the default method has no option {listing(given)}; name the method that you mean, "
            "as in method='spread' or --method spread"
        )
    hypergraph = as_evidence(data) if features is None else as_hypergraph(data)
    vertices, named = hypergraph.vertices, hypergraph.has_ids
    labels = KnownLabels.read(
        labels_by_vertex(known, hypergraph), vertices, named=named, keep_case=keep_case
    )
    labels, kind = of_kind(labels, kind, keep_case)
    if method != "auto" and (kind != "category" or balanced):
        what = "balances classes" if kind == "category" else f"takes labels of the kind {kind!r}"
        hint = "; if they are classes, say kind='category' or --kind category" * (
            kind != "category"
        )
        raise InputError(f"only the default method {what}{hint}")
    if method == "auto":
        options |= {"kind": kind, "balanced": bool(balanced)}
    if notes := labels.notes + labels.placeholder_notes():
        hypergraph = replace(hypergraph, notes=hypergraph.notes + notes)
    rng = check_random_state(random_state)
    check_job(hypergraph.pins, len(labels.classes) if kind == "category" else 1)
    if features is not None:
        from hyperweft.io.features import as_features

        features = as_features(by_vertex(features, hypergraph), vertices, named)
    return run_method(METHODS, method, hypergraph, labels, rng, features=features, **options)


def suggest(
    data: Any, count: int, features: Any = None, *, random_state: RandomState = 0
) -> np.ndarray:
    """Choose the first vertices to label: typical ones, and unlike each other.

    Once some labels are known, use the `suggest` of what `label` returns.

    Returns:
        The ids of `count` vertices, or of all if they are fewer.

    Example:
        >>> h = hw.Hypergraph.from_edges([["a1", "a2", "a3"], ["b1", "b2", "b3"]])
        >>> sorted(vertex[0] for vertex in hw.suggest(h, 2))
        ['a', 'b']
    """
    hypergraph, rng = as_hypergraph(data), check_random_state(random_state)
    first = hypergraph.vertices[[rng.choice(np.flatnonzero(hypergraph.memberships))]]
    if check_count("count", count) == 1:
        return first
    result = label(hypergraph, dict.fromkeys(first.tolist(), "any"), features, random_state=rng)
    return np.append(first, result.suggest(count - 1))
