"""The INPUT argument, and the options that say how to read it."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from hyperweft.cli.job import FILE, Command, with_options
from hyperweft.io.dataset import Dataset
from hyperweft.operators.laplacian import KINDS

Load = Callable[..., Dataset]
"""Reads INPUT. Its keywords name the labels to go with it, as in `Dataset.load`."""

laplacian_option = click.option(
    "--laplacian",
    type=click.Choice(list(KINDS), case_sensitive=False),
    help="Which Laplacian [default: zhou].",
)
truth_option = click.option(
    "--truth", metavar="COLUMN|FILE", help="True labels to score against; never learned from."
)


def input_options(command: Command) -> Command:
    """Add INPUT and its options, and pass them to the command as `load`."""

    @wraps(command)
    def run(
        input: Path,
        ignore: tuple[str, ...],
        id: str | None,
        header: bool | None,
        keep_case: bool,
        unweighted: bool,
        **arguments: Any,
    ) -> None:
        def load(**labels: str | Path | None) -> Dataset:
            data = Dataset.load(
                input, labels, header=header, ignore=ignore, id=id, keep_case=keep_case
            )
            if unweighted:
                return replace(data, hypergraph=data.hypergraph.unweighted())
            return data

        command(load=load, **arguments)

    return with_options(
        run,
        click.argument("input", type=FILE),
        click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave out; repeatable."),
        click.option("--id", metavar="COLUMN", help="The column that names the rows."),
        click.option(
            "--header/--no-header",
            default=None,
            help="Whether the first row names the columns; else they are 1, 2, ... "
            "[default: yes, except in .data].",
        ),
        click.option("--keep-case", is_flag=True, help="Keep 'Red' and 'red' apart."),
        click.option("--unweighted", is_flag=True, help="Give every edge the weight 1."),
    )
