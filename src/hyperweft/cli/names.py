"""`--name` and `--names`: what the clusters are called."""

from collections.abc import Sequence
from typing import Any

import click
import numpy as np

from hyperweft.basics.arrow import from_numpy, from_strings
from hyperweft.cli.job import Command, with_options


def name_options(command: Command) -> Command:
    """The command gets `name`, the new names by cluster, and `names`, a flag."""
    return with_options(
        command,
        click.option(
            "--name",
            metavar="N=TEXT",
            multiple=True,
            callback=_by_number,
            help="Call cluster N so, in the output, the report and the model; repeatable.",
        ),
        click.option("--names", is_flag=True, help="Add a column with each cluster's name."),
    )


def name_column(labels: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    return {"cluster_name": from_strings(names).take(from_numpy(labels, labels >= 0))}


def _by_number(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[int, str]:
    pairs = [each.partition("=") for each in texts]
    if not all(number.strip().isdecimal() and name.strip() for number, _, name in pairs):
        raise click.BadParameter("write it as N=TEXT, such as '0=big spenders'")
    return {int(number): name.strip() for number, _, name in pairs}
