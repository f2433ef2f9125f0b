"""`hyperweft generate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click
import numpy as np

from hyperweft.cli.guard import check_destinations
from hyperweft.cli.job import FILE, Command, with_options
from hyperweft.cli.summary import aligned
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.observations import Observations
from hyperweft.generators import parities
from hyperweft.generators.planted import planted_partition
from hyperweft.io.edge_list import write_edge_list
from hyperweft.io.files import print_text, writing
from hyperweft.io.formats import read
from hyperweft.io.observations import write_observations
from hyperweft.io.output import write_table

COUNT, SHARE, NOISE = click.IntRange(1), click.FloatRange(0, 1), click.FloatRange(0, 0.5)
# Unless told how many edges, make this many times as many as recovery needs.
HEADROOM = 1.3


def output_options(command: Command) -> Command:
    return with_options(
        command,
        click.option("-o", "--output", type=FILE, help="Write to this file [default: stdout]."),
        click.option("--truth", type=FILE, help="Write the true labels to this CSV file."),
        click.option("--seed", type=click.IntRange(0), default=0, help="Seed for random choices."),
    )


@click.group("generate", context_settings={"show_default": True})
def command() -> None:
    """Make random inputs whose true labels are known."""


@command.command("planted")
@click.option("-n", "--vertices", type=COUNT, default=1000)
@click.option("--edges", type=COUNT, help="[default: 3 for each vertex]")
@click.option("-k", "--clusters", type=COUNT, default=2)
@click.option("--edge-sizes", type=(COUNT, COUNT), default=(2, 12), metavar="LEAST MOST")
@click.option("--purity", type=SHARE, default=0.8, help="The share of edges inside one cluster.")
@output_options
def planted(
    vertices: int,
    edges: int | None,
    clusters: int,
    output: Path | None,
    truth: Path | None,
    seed: int,
    **options: Any,
) -> None:
    """An edge list with communities, for cluster, label and embed."""
    check_destinations([output or Path("-"), truth])
    hypergraph, labels = planted_partition(
        vertices, edges or 3 * vertices, clusters, random_state=seed, **options
    )
    with _writing(output, truth, hypergraph.vertices, labels) as stream:
        write_edge_list(hypergraph, stream)


@command.command("parities")
@click.option("-n", "--vertices", type=COUNT, default=1000)
@click.option("-m", "--order", type=COUNT, default=4, help="The members of each edge.")
@click.option("--edges", type=COUNT, help="This many random edges [default: enough to recover].")
@click.option("--degree", type=COUNT, help="Random edges, with each vertex in this many.")
@click.option("--complete", is_flag=True, help="Every possible edge.")
@click.option("--on", type=FILE, help="The edges of this hypergraph.")
@click.option("-p", "--edge-noise", type=NOISE, default=0.1, help="The chance of a wrong sign.")
@click.option("--hint-noise", type=NOISE, default=0.2, help="The chance of a wrong hint.")
@click.option("--hinted", type=SHARE, default=1.0, help="The share of vertices with a hint.")
@output_options
def noisy_parities(
    vertices: int,
    order: int,
    edges: int | None,
    degree: int | None,
    complete: bool,
    on: Path | None,
    edge_noise: float,
    hint_noise: float,
    hinted: float,
    output: Path | None,
    truth: Path | None,
    seed: int,
) -> None:
    """Noisy products of hidden labels, for recover."""
    if sum(map(bool, (edges, degree, complete, on))) > 1:
        raise click.UsageError("give only one of --edges, --degree, --complete and --on")
    check_destinations([output or Path("-"), truth])
    rng = np.random.default_rng(seed)
    chosen: Hypergraph | np.ndarray
    if on:
        chosen = read(on)
        vertices = chosen.n_vertices
    elif complete:
        chosen = parities.complete_edges(vertices, order)
    elif degree:
        chosen = parities.regular_edges(vertices, order, degree, random_state=rng)
    else:
        if edges is None:
            needed = parities.observations_needed(vertices, order, edge_noise, hint_noise, hinted)
            edges = round(HEADROOM * needed.enough) + 1
        chosen = parities.random_edges(vertices, order, edges, random_state=rng)
    labels = rng.choice([-1, 1], vertices)
    drawn = parities.noisy_parities(
        chosen, edge_noise, hint_noise, hinted=hinted, labels=labels, random_state=rng
    )
    observations = Observations.of(drawn.edges, drawn.signs, drawn.hints, are_known=True)
    with _writing(output, truth, observations.vertices, labels) as stream:
        write_observations(observations, stream)


@command.command("needed")
@click.option("-n", "--vertices", type=COUNT, required=True)
@click.option("-m", "--order", type=COUNT, default=4, help="The members of each edge.")
@click.option("-p", "--edge-noise", type=NOISE, default=0.1, help="The chance of a wrong sign.")
@click.option("--hint-noise", type=NOISE, help="The chance of a wrong hint [default: no hints].")
@click.option("--hinted", type=SHARE, default=1.0, help="The share of vertices with a hint.")
def needed(vertices: int, **options: Any) -> None:
    """Estimate how many random edges recover needs."""
    counts = parities.observations_needed(vertices, **options)
    rows = [
        (f"{counts.enough:,}", "edges should be enough: the larger of the next two"),
        (f"{counts.exact:,}", "for every label to be right nine times in ten"),
        (f"{counts.start:,}", "for the search to get started"),
        (f"{counts.threshold:,}", "is M*, the threshold of exact recovery for many vertices"),
    ]
    print_text("\n".join(aligned(rows)))


@contextmanager
def _writing(
    output: Path | None, truth: Path | None, vertices: np.ndarray, labels: np.ndarray
) -> Iterator[IO[bytes]]:
    """Where the data goes. It replaces the old file only once the truth is written too."""
    with writing(output or "-") as stream:
        yield stream
        if truth:
            write_table({"vertex": vertices, "label": labels}, truth)
