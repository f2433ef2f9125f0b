"""`hyperweft recover`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from hyperweft.api.recovery import METHODS, recover
from hyperweft.basics.checks import counted
from hyperweft.cli.group import Failure
from hyperweft.cli.job import FILE, Job, job_options
from hyperweft.cli.report import Reporting
from hyperweft.core.ids import locate
from hyperweft.core.results.recovery import Recovery
from hyperweft.io.files import extension
from hyperweft.io.observations import read_observations, read_signed_labels

NOISE = click.FloatRange(0, 0.5, max_open=True)
FACTS = ("failed", "certified", "proof", "edge_noise", "hint_noise", "expected_errors", "anchors")


@click.command("recover", cls=Reporting)
@click.argument("observations", type=FILE)
@click.option("--hints", type=FILE, help="More hints: vertex,hint lines, or one hint a line.")
@click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), default="auto")
@click.option("--edge-noise", type=NOISE, help="The share of wrong signs [default: estimated].")
@click.option("--hint-noise", type=NOISE, help="The share of wrong hints [default: estimated].")
@click.option(
    "--hint-scale",
    type=float,
    help="What turns a hint into its log-likelihood ratio; 1 if it is one [default: estimated].",
)
@click.option(
    "--certify/--no-certify",
    default=None,
    help="Seek a proof that no labels fit the edges better [default: if it is quick].",
)
@click.option("--truth", type=FILE, help="True labels to score against; never learned from.")
@job_options
def command(
    job: Job, observations: Path, hints: Path | None, truth: Path | None, **options: Any
) -> None:
    """Find labels of +1 and -1 from noisy reports of their products.

    Each line of OBSERVATIONS is a signed number and then its members; a line with one member is a
    hint. An .alist file is a code, whose checks are exact; give the received word as --hints.
    If recovery fails, the best guesses are still written, and the exit status is 1.
    """
    if extension(observations) == ".alist":
        if hints is None:
            raise click.UsageError("a code needs its received word; give it with --hints")
        options["edge_noise"] = options["edge_noise"] or 0.0
    data = read_observations(observations, hints)
    true = None if truth is None else read_signed_labels(truth, data.vertices)
    result = recover(data, random_state=job.seed, **options)

    facts = {name: getattr(result, name) for name in FACTS}
    lines = [
        f"{counted(len(data.vertices), 'vertex', 'vertices')}, {counted(len(data.signs), 'edge')} "
        f"and {counted(np.count_nonzero(data.hints), 'hint')} ({result.method}).",
        *_verdict(result),
    ]
    if true is not None:
        facts["wrong"] = _count_wrong(result, *true)
        facts["scores"] = {"error": facts["wrong"] / max(np.count_nonzero(true[1]), 1)}
        up_to_sign = ", up to sign" if len(result.anchors) else ""
        lines.append(f"Against the truth: {facts['wrong']:,} wrong or undetermined{up_to_sign}.")
    columns = {
        "vertex": result.vertices,
        "label": result.labels,
        "confidence": result.confidence.round(4),
    }
    job.finish(columns, result, lines, facts)
    if result.failed:
        # The summary has said why, unless it was silenced.
        raise Failure(result.notes[0], 1) if job.quiet else click.exceptions.Exit(1)


def _verdict(result: Recovery) -> list[str]:
    lines = []
    for kind, level in (("edge", result.edge_noise), ("hint", result.hint_noise)):
        if level is not None:
            given = (result.parameters.get(f"{kind}_{each}") for each in ("noise", "scale"))
            source = "estimated" if set(given) == {None} else "given"
            lines.append(f"{kind.title()} noise: {level:.1%} ({source}).")
    if not result.failed:
        lines.append(f"Labels expected to be wrong: {result.expected_errors:,.2f}.")
    if result.certified:
        lines.append(f"Certified: no labels fit the edges better ({result.proof}).")
    return lines


def _count_wrong(result: Recovery, named: np.ndarray, values: np.ndarray) -> int:
    positions = locate(result.vertices, named[values != 0])
    labels = np.where(positions < 0, 0, result.labels[positions])
    truth = np.sign(values[values != 0])
    signs = (1, -1) if len(result.anchors) else (1,)
    return min(int((labels != sign * truth).sum()) for sign in signs)
