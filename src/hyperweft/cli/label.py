"""`hyperweft label`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from hyperweft import metrics
from hyperweft.api.labelling import METHODS, label
from hyperweft.cli.inputs import Load, input_options, laplacian_option, truth_option
from hyperweft.cli.job import FILE, Job, job_options
from hyperweft.cli.summary import describe_groups, group_lines, headline
from hyperweft.tables.arrow import from_numpy, from_strings


@click.command("label")
@click.option("--target", metavar="COLUMN", help="The column whose empty cells are to be filled.")
@click.option("--labels", type=FILE, help="Known labels: vertex,label lines, or one a line.")
@click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), default="auto")
@laplacian_option
@click.option("-p", type=float, help="The exponent of p-laplacian or range [default: chosen].")
@click.option("--mu", type=float, help="Their weight on the known labels [default: chosen].")
@click.option("--alpha", type=float, help="How far labels spread, from 0 to 1 [default: 0.9].")
@click.option(
    "--decision",
    metavar="[mass|raw]",
    help="Compare the classes' scores after dividing by their totals, or raw [default: mass].",
)
@truth_option
@input_options
@job_options
def command(
    job: Job,
    load: Load,
    target: str | None,
    labels: Path | None,
    method: str,
    truth: str | None,
    **options: Any,
) -> None:
    """Label every row or vertex, from the few labels that you know."""
    if (target is None) == (labels is None):
        raise click.UsageError("give the known labels with either --target or --labels")
    data = load(known=labels or target, truth=truth)
    known = data.labels["known"]
    result = label(data.hypergraph, known, method=method, random_state=job.seed, **options)

    classes = result.classes.tolist()
    numbers = {name: number for number, name in enumerate(classes)}
    codes = np.array([numbers.get(name, -1) for name in result.labels.tolist()])
    groups = describe_groups(data, codes, classes)
    facts: dict[str, Any] = {
        "classes": groups,
        "known": np.count_nonzero(result.known),
        "unreached": np.count_nonzero(~result.reached),
    }
    lines = [
        f"{headline(data)} labelled from {facts['known']:,} known ({result.method}).",
        *group_lines("label", groups),
    ]
    if truth and (tested := ~result.known & data.labels["truth"].astype(bool)).any():
        accuracy = metrics.accuracy(data.labels["truth"][tested], result.labels[tested])
        facts["scores"] = {"error": 1 - accuracy}
        lines.append(f"Against the truth: error {1 - accuracy:.1%} where no label was given.")
    results = {
        "label": from_strings(classes).take(from_numpy(codes, result.reached)),
        "confidence": from_numpy(result.confidence.round(4), result.reached),
        "known": result.known,
    }
    job.finish(data.with_results(results), result, lines, facts)
