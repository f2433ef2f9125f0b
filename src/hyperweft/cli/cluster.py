"""`hyperweft cluster`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from hyperweft import metrics
from hyperweft.api.clustering import METHODS, cluster
from hyperweft.basics.checks import counted
from hyperweft.cli.apply import applied, apply_option
from hyperweft.cli.inputs import Load, input_options, laplacian_option, truth_option
from hyperweft.cli.job import FILE, Job, job_options
from hyperweft.cli.names import name_column, name_options
from hyperweft.cli.report import Reporting
from hyperweft.cli.summary import (
    column_facts,
    describe_groups,
    group_lines,
    headline,
    stability_line,
)
from hyperweft.core.known import encode_labels
from hyperweft.io.features import read_features


@click.command("cluster", cls=Reporting)
@click.option("-k", "--clusters", type=int, help="How many clusters [default: chosen for you].")
@click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), default="auto")
@laplacian_option
@click.option("-p", type=float, help="The exponent of p-spectral [default: chosen for you].")
@click.option(
    "--rounding",
    metavar="[sign|threshold|kmeans|raw-kmeans]",
    help="How the spectral methods turn eigenvectors into clusters.",
)
@click.option("--tolerance", type=float, help="How exact the spectral methods' eigenvectors are.")
@click.option("--restarts", type=int, help="The random starts of total-variation [default: 4].")
@click.option("--level", type=click.IntRange(0), help="Another level of clusters; 0 is coarsest.")
@click.option("--features", type=FILE, help="A row for each vertex: .npz, .npy or a table.")
@click.option("--confidence", is_flag=True, help="Add a column with each cluster's probability.")
@name_options
@apply_option
@truth_option
@input_options
@job_options
def command(
    job: Job,
    load: Load,
    clusters: int | None,
    method: str,
    features: Path | None,
    confidence: bool,
    name: dict[int, str],
    names: bool,
    apply: Path | None,
    truth: str | None,
    **options: Any,
) -> None:
    """Divide the rows of a table, or the vertices of an edge list, into clusters."""
    if features and (apply or job.model):
        raise click.UsageError("--apply and --save-model cannot go with --features")
    file = read_features(features) if features else None
    data = load(file.declared if file else None, truth=truth)
    options["features"] = file.rows_for(data) if file else None
    result = cluster(data.hypergraph, clusters, method, random_state=job.seed, **options)
    result = result.renamed(name) if name else result
    results = {"cluster": result.labels}
    if names := names or bool(name):
        results |= name_column(result.labels, result.names)
    if confidence:
        if result.confidence is None:
            raise click.UsageError(f"--confidence: the method {result.method!r} gives none")
        results["confidence"] = result.confidence.round(4)

    groups = describe_groups(data, result.labels, range(result.n_clusters), result.confidence)
    if names:
        for group, title in zip(groups, result.names, strict=True):
            group["title"] = title
    # Refits take time, which a quiet run that writes only labels has no use for.
    measured = result.n_clusters > 1 and (job.summary or not job.quiet)
    stability = result.stability if measured else None
    if stability is not None and result.cluster_stability is not None:
        for group, share in zip(groups, result.cluster_stability.tolist(), strict=True):
            group["stability"] = share
    facts: dict[str, Any] = {
        "clusters": groups,
        "unassigned": np.count_nonzero(result.labels < 0),
        "ncut": result.ncut if job.summary else None,
        "structured": result.structured,
        "verdict": result.verdict,
        "levels": [int(each.max()) + 1 for each in result.levels],
        "stability": stability,
        "savings": result.savings,
        **column_facts(data),
    }
    cut = "" if callable(result.cut) else f"; normalised cut {result.ncut:.4f}"
    lines = [
        f"{headline(data)} in {counted(result.n_clusters, 'cluster')} ({result.method}{cut}).",
        *group_lines("cluster", groups),
    ]
    if result.confidence is not None and result.structured:
        facts["mean_confidence"] = mean = result.confidence[result.labels >= 0].mean()
        lines.append(f"Mean confidence: {mean:.0%}.")
    if stability is not None:
        lines.append(stability_line(stability))
    if len(result.levels) > 1:
        counts = ", ".join(f"{n} has {count:,}" for n, count in enumerate(facts["levels"]))
        lines.append(f"Clusters at each --level: {counts}.")
    if truth:
        classes = encode_labels(data.labels["truth"])[1]
        pair = classes[classes >= 0], result.labels[classes >= 0]
        facts["scores"] = scores = {
            "error": metrics.matching_error(*pair),
            "adjusted_rand_index": metrics.adjusted_rand_index(*pair),
            "normalized_mutual_information": metrics.normalized_mutual_information(*pair),
        }
        text = "Against the truth: error {:.1%}, adjusted Rand index {:.3f}, NMI {:.3f}."
        lines.append(text.format(*scores.values()))
        scores["purity"] = metrics.purity(*pair)
        scores["commonest_class_share"] = metrics.purity(pair[0], np.zeros_like(pair[1]))
    columns = data.with_results(results)
    if apply:
        columns, more = applied(apply, data, result, names=names)
        lines += more
    job.finish(columns, result, lines, facts, data)
