"""`hyperweft label`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from hyperweft import metrics
from hyperweft.api.labelling import METHODS, label
from hyperweft.basics.checks import counted
from hyperweft.cli.apply import applied, apply_option
from hyperweft.cli.inputs import Load, input_options, laplacian_option, truth_option
from hyperweft.cli.job import FILE, Job, job_options
from hyperweft.cli.report import Reporting
from hyperweft.cli.rounds import forgotten_target, gathered, keep_answers, suggestions
from hyperweft.cli.summary import column_facts, describe_groups, group_lines, headline
from hyperweft.core.results.labelling import Explanation, Labelling
from hyperweft.io.features import read_features
from hyperweft.io.ids import parse_ids_like
from hyperweft.tables.arrow import from_numpy, from_strings

SHOWN = 6


@click.command("label", cls=Reporting)
@click.option("--target", metavar="COLUMN", help="The column whose empty cells are to be filled.")
@click.option(
    "--labels",
    type=FILE,
    multiple=True,
    help="Known labels: vertex,label lines, or one a line. Repeatable, and adds to --target.",
)
@click.option("--features", type=FILE, help="A row for each vertex: .npz, .npy or a table.")
@click.option(
    "--suggest",
    type=click.IntRange(1),
    metavar="N",
    help="Write only the N rows most worth labelling next, to fill in and pass to --labels.",
)
@click.option("--explain", metavar="VERTEX", multiple=True, help="Say what decided it; repeatable.")
@click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), default="auto")
@laplacian_option
@click.option("--alpha", type=float, help="How far spread reaches, from 0 to 1 [default: 0.9].")
@click.option(
    "-p",
    type=float,
    multiple=True,
    help="The exponent of p-laplacian or range; repeat it to have one chosen [default: chosen].",
)
@click.option("--mu", type=float, multiple=True, help="Their weight on the known labels, likewise.")
@click.option(
    "--decision",
    metavar="[mass|raw|sign]",
    help="How a method other than auto turns scores into labels [default: mass].",
)
@click.option("--solver", metavar="[quasi-newton|gauss-jacobi]", help="That of p-laplacian.")
@click.option("--tolerance", type=float, help="Where the solver of a method other than auto stops.")
@apply_option
@truth_option
@input_options
@job_options
def command(
    job: Job,
    load: Load,
    target: str | None,
    labels: tuple[Path, ...],
    features: Path | None,
    suggest: int | None,
    explain: tuple[str, ...],
    method: str,
    apply: Path | None,
    truth: str | None,
    **options: Any,
) -> None:
    """Label every row or vertex, from the few labels that you know."""
    sources = {f"known {i}": each for i, each in enumerate(filter(None, (target, *labels)))}
    if not sources:
        raise click.UsageError("give the known labels with --target, --labels or both")
    if apply and (suggest or features):
        raise click.UsageError("--apply cannot go with --suggest or --features")
    if job.model and features:
        raise click.UsageError("--save-model cannot go with --features, which new rows lack")
    if (suggest or explain) and method != "auto":
        raise click.UsageError("--suggest and --explain need the default method")
    if suggest:
        keep_answers(job.output)
    file = read_features(features) if features else None
    data = load(file.declared if file else None, truth=truth, **sources)
    known, origins = gathered(data, sources)
    options |= {name: list(options[name]) or None for name in ("p", "mu")}
    matrix = file.rows_for(data) if file else None
    result = label(
        data.hypergraph,
        known,
        matrix,
        method,
        keep_case=data.options.keep_case,
        random_state=job.seed,
        **options,
    )

    classes, codes = result.classes.tolist(), result.codes
    groups = describe_groups(data, codes, classes)
    asked = parse_ids_like(from_strings(explain), result.vertices).tolist() if explain else []
    explanations = [result.explain(vertex) for vertex in asked]
    facts: dict[str, Any] = {
        "classes": groups,
        "known": np.count_nonzero(result.known),
        "unreached": np.count_nonzero(~result.reached),
        "expected_accuracy": result.expected_accuracy,
        "suspects": [each._asdict() for each in result.suspects],
        "importance": result.importance,
        **({"explanations": [_explanation_facts(each) for each in explanations]} if asked else {}),
        **column_facts(data),
    }
    lines = [
        f"{headline(data)} labelled from {facts['known']:,} known ({result.method}).",
        *group_lines("label", groups),
        *origins,
        *([] if target else forgotten_target(data, known)),
        *_assessment(result),
        *(line for each in explanations for line in _explanation_lines(each)),
    ]
    if truth and (tested := ~result.known & data.labels["truth"].astype(bool)).any():
        accuracy = metrics.accuracy(data.labels["truth"][tested], result.labels[tested])
        facts["scores"] = {"error": 1 - accuracy}
        lines.append(f"Against the truth: error {1 - accuracy:.1%} where no label was given.")
    columns: Any
    if suggest:
        columns = suggestions(data, result, suggest, target)
        lines.append(
            f"Suggested {len(columns['vertex']):,} to label. Fill in the column 'label', and run "
            f"this command again with --labels {job.output or 'FILE'} added: with --suggest and "
            "a new -o for another round, or without it for all the labels."
        )
    elif apply:
        columns, more = applied(apply, data, result)
        lines = ["Learned from the old rows:", *(f"  {line}" for line in lines), *more]
    else:
        lines += ["There was nothing to fill: every label is known."] * bool(result.known.all())
        results = {
            "label": from_strings(classes).take(from_numpy(codes, result.reached)),
            "confidence": from_numpy(result.confidence.round(4), result.reached),
            "known": result.known,
        }
        columns = data.with_results(results)
    job.finish(columns, result, lines, facts, data)


def _assessment(result: Labelling) -> list[str]:
    lines = []
    if result.expected_accuracy is not None:
        lines.append(f"Expected accuracy: about {result.expected_accuracy:.0%}.")
    if shares := list(result.importance.items())[:SHOWN]:
        lines.append(f"Telling columns: {', '.join(f'{c} {share:.0%}' for c, share in shares)}.")
    if suspects := result.suspects:
        lines.append(f"Worth a second look: {counted(len(suspects), 'known label')}.")
        lines += [
            f"  {vertex}: given as {given}, but looks like {likely} ({probability:.0%})"
            for vertex, given, likely, probability in suspects[:SHOWN]
        ]
        lines += ["  --summary lists them all"] * (len(suspects) > SHOWN)
    return lines


def _explanation_lines(why: Explanation) -> list[str]:
    if why.rival is None:
        return [f"{why.vertex}: {why.label or 'no evidence reaches it'}."]
    edges = (f"{each.edge} ({each.effect:+.2f})" for each in why.edges)
    known = (f"{each.vertex} is {each.label} ({each.share:+.0%})" for each in why.known)
    return [
        f"{why.vertex}: {why.label} ({why.probability:.0%}) rather than {why.rival}.",
        f"  edges, in log-odds: {'; '.join(edges) or 'none'}",
        f"  known labels: {'; '.join(known) or 'none'}",
    ]


def _explanation_facts(why: Explanation) -> dict[str, Any]:
    edges = [{"edge": str(each.edge), "effect": each.effect} for each in why.edges]
    return why._asdict() | {"edges": edges, "known": [each._asdict() for each in why.known]}
