"""`hyperweft label`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from hyperweft.api.labelling import METHODS, label
from hyperweft.api.labelling import suggest as first_to_label
from hyperweft.basics.arrow import from_strings
from hyperweft.basics.checks import check_choice
from hyperweft.cli.answers import answer_columns
from hyperweft.cli.apply import applied, apply_option
from hyperweft.cli.inputs import Load, input_options, laplacian_option, truth_option
from hyperweft.cli.job import FILE, Job, job_options
from hyperweft.cli.label_summary import (
    against_truth,
    assessment,
    explanation_facts,
    explanation_lines,
    label_facts,
)
from hyperweft.cli.report import Reporting
from hyperweft.cli.rounds import forgotten_target, gathered, keep_answers, suggestions
from hyperweft.cli.summary import column_facts, group_lines, headline
from hyperweft.core.results import Result
from hyperweft.io.dataset import Dataset
from hyperweft.io.features import read_features
from hyperweft.io.ids import parse_ids_like
from hyperweft.labelling.kinds import KINDS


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
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    help="What the labels are; or say --column TARGET=KIND [default: told from the labels].",
)
@click.option("--balanced", is_flag=True, help="Count each class alike, and find more rare ones.")
@click.option("--probabilities", is_flag=True, help="Add a column p_CLASS for each class or tag.")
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
    kind: str | None,
    probabilities: bool,
    method: str,
    apply: Path | None,
    truth: str | None,
    **options: Any,
) -> None:
    """Give every row or vertex a class, a number or tags, from the few labels that you know."""
    sources = {f"known {i}": each for i, each in enumerate(filter(None, (target, *labels)))}
    if not (sources or suggest):
        raise click.UsageError(
            "give the known labels with --target, --labels or both; with none yet, use --suggest N"
        )
    if apply and (suggest or features):
        raise click.UsageError("--apply cannot go with --suggest or --features")
    if job.model and features:
        raise click.UsageError("--save-model cannot go with --features, which new rows lack")
    if (suggest or explain or probabilities) and method != "auto":
        raise click.UsageError("--probabilities, --suggest and --explain need the default method")
    if suggest:
        keep_answers(job.output)
    file = read_features(features) if features else None
    data = load(file.declared if file else None, truth=truth, **sources)
    known, origins = gathered(data, sources)
    matrix = file.rows_for(data) if file else None
    if suggest and all(each is None for each in known):
        return _first_round(job, data, matrix, suggest, target)
    options |= {name: list(options[name]) or None for name in ("p", "mu")}
    result = label(
        data.hypergraph,
        known,
        matrix,
        method,
        kind=kind or _kind_of(target, data),
        keep_case=data.options.keep_case,
        random_state=job.seed,
        **options,
    )
    if probabilities and result.kind == "number":
        raise click.UsageError("--probabilities is for classes and tags; numbers get intervals")

    asked = parse_ids_like(from_strings(explain), result.vertices).tolist() if explain else []
    explanations = [result.explain(vertex) for vertex in asked]
    facts = label_facts(data, result) | column_facts(data)
    facts |= {"explanations": list(map(explanation_facts, explanations))} if asked else {}
    lines = [
        f"{headline(data)} labelled from {facts['known']:,} known ({result.method}).",
        *group_lines("label", facts["classes"]),
        *origins,
        *([] if target else forgotten_target(data, known)),
        *assessment(result),
        *(line for each in explanations for line in explanation_lines(each, result)),
    ]
    if truth and (scored := against_truth(result, data.labels["truth"])):
        facts["scores"] = scored[0]
        lines.append(scored[1])
    columns: Any
    if suggest:
        columns = suggestions(data, result.suggest(suggest), target, result)
        lines.append(_next_step(job, len(columns["vertex"])))
    elif apply:
        columns, more = applied(apply, data, result, probabilities)
        lines = ["Learned from the old rows:", *(f"  {line}" for line in lines), *more]
    else:
        lines += ["There was nothing to fill: every label is known."] * bool(result.known.all())
        columns = data.with_results(answer_columns(result, result.classes, probabilities))
    return job.finish(columns, result, lines, facts, data)


def _kind_of(target: str | None, data: Dataset) -> str | None:
    """What --column says of the target."""
    if not (target and isinstance(kinds := data.options.columns, Mapping)):
        return None
    given = {str(name).strip().casefold(): kind for name, kind in kinds.items() if name}
    kind = given.get(target.strip().casefold())
    return kind and check_choice(f"the kind of the target {target!r}", kind, KINDS)


def _first_round(job: Job, data: Dataset, features: Any, count: int, target: str | None) -> None:
    if job.model or job.report:
        raise click.UsageError("no label is known yet, so there is no model and no report")
    ids = first_to_label(data.hypergraph, count, features, random_state=job.seed)
    lines = [f"{headline(data)}, none labelled yet.", _next_step(job, len(ids))]
    result = Result(method="first suggestions", notes=data.hypergraph.notes)
    job.finish(suggestions(data, ids, target), result, lines, {"known": 0, **column_facts(data)})


def _next_step(job: Job, count: int) -> str:
    return (
        f"Suggested {count:,} to label. Fill in the column 'label', and run this command again "
        f"with --labels {job.output or 'FILE'} added: with --suggest and a new -o for another "
        "round, or without it for all the labels."
    )
