"""`hyperweft infer`."""

from pathlib import Path

import click

from hyperweft.basics.checks import counted
from hyperweft.cli.job import FILE, Job, job_options


@click.command("infer")
@click.argument("model", type=FILE)
@click.option("--evidence", type=FILE, help="A UAI evidence file; none is read unless named.")
@click.option(
    "--method",
    default="auto",
    show_default=True,
    help="Or elimination, message-passing, local-search, toulbar2.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Search for this long, unless a proof comes sooner [default: a fixed amount of work].",
)
@job_options
def command(
    job: Job, model: Path, evidence: Path | None, method: str, time_limit: float | None
) -> None:
    """Find the most probable assignment of a graphical model in UAI format."""
    from hyperweft.api.inference import infer  # It imports Numba, which --help does not need.

    result = infer(model, evidence, method, time_limit=time_limit, random_state=job.seed)
    verdict = "proved optimal" if result.proved else "the best found"
    observed = result.parameters["observed"]
    lines = [
        f"{counted(len(result.variables), 'variable')}, {observed:,} observed.",
        f"Log score {result.log_score:.10g}, {verdict} by {result.method}.",
    ]
    facts = {name: getattr(result, name) for name in ("log_score", "upper_bound", "proved")}
    job.finish({"variable": result.variables, "value": result.assignment}, result, lines, facts)
