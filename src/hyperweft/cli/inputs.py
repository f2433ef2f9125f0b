"""The INPUT argument, and the options that say how to read it."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from hyperweft.cli.job import Command, with_options
from hyperweft.cli.report import given, requested_columns
from hyperweft.cli.shards import shard_options
from hyperweft.io.dataset import Dataset
from hyperweft.io.formats import FORMATS, read_table
from hyperweft.io.options import SHAPES, ReadOptions
from hyperweft.io.output import is_workbook
from hyperweft.io.spreadsheet import check_fits_sheet
from hyperweft.operators.laplacian import KINDS

Load = Callable[..., Dataset]
"""Reads INPUT. Its keywords are `n_vertices` and the labels, as in `Dataset.load`."""

laplacian_option = click.option(
    "--laplacian",
    type=click.Choice(list(KINDS), case_sensitive=False),
    help="Which Laplacian [default: zhou].",
)
truth_option = click.option(
    "--truth", metavar="COLUMN|FILE", help="True labels to score against; never learned from."
)


def input_options(command: Command) -> Command:
    """As `file_options`, with those that put INPUT in shards."""
    return file_options(shard_options(command))


def file_options(command: Command) -> Command:
    """Add INPUT and its options, and pass them to the command as `load`."""

    @wraps(command)
    def run(input: Path, categories: bool, base: int | None, **arguments: Any) -> None:
        chosen = {each.name: arguments.pop(each.name, None) for each in fields(ReadOptions)}
        if categories:
            chosen["columns"] = (
                {None: "category", **chosen["columns"]} if chosen["columns"] else "category"
            )

        def load(
            n_vertices: int | None = None, read: Load = Dataset.load, **labels: Any
        ) -> Dataset:
            options = ReadOptions(**chosen | {"ignore": chosen["ignore"] + given("describe")})
            data = read(input, labels, options, n_vertices=n_vertices, base=base)
            requested_columns(data)
            _check_workbook(data)
            return data

        command(load=load, **arguments)

    column = partial(click.option, metavar="COLUMN")
    flag = partial(click.option, is_flag=True)
    size = partial(click.option, type=click.IntRange(1), metavar="N")
    return with_options(
        run,
        click.argument("input", type=click.Path(path_type=Path)),
        click.option(
            "--format",
            type=click.Choice(list(FORMATS), case_sensitive=False),
            help="INPUT's format [default: its extension; csv for -, standard input].",
        ),
        click.option(
            "--shape",
            type=click.Choice(SHAPES, case_sensitive=False),
            help="What each line is: a row, a group, or a link [default: told from the content].",
        ),
        column("--ignore", multiple=True, help="Leave out; repeatable."),
        column("--id", help="The column that names the rows."),
        click.option(
            "--column",
            "columns",
            metavar="NAME=KIND",
            multiple=True,
            callback=_kinds,
            help="Read a column as category, number, date, tags or words; repeatable.",
        ),
        flag("--categories", help="Read every other column as categories, even numbers."),
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
        click.option(
            "--header/--no-header",
            default=None,
            help="Whether the first row names the columns; else they are 1, 2, ... "
            "[default: yes, except in .data].",
        ),
        flag("--keep-case", help="Keep 'Red' and 'red' apart."),
        column("--vertex", help="In a table with a row for each membership: the member."),
        column("--edge", help="In such a table: the group."),
        column("--weight", help="In such a table, or one of pairs: the weight."),
        click.option(
            "--base",
            type=click.IntRange(0, 1),
            help="The vertex, or the row number, that counting starts from "
            "[default: 0; 1 for .hgr].",
        ),
        flag("--dual", help="Swap vertices and edges."),
        size("--min-edge-size", help="Leave out smaller edges."),
        size("--max-edge-size", help="Leave out larger edges."),
        flag("--largest-component", help="Keep only the largest connected component."),
        flag("--unweighted", help="Drop all weights."),
        flag("--undirected", help="Treat tails and heads as plain members."),
    )


def _check_workbook(data: Dataset) -> None:
    """A result that no sheet can hold is refused before the work."""
    parameters = click.get_current_context().params
    if (
        not is_workbook(parameters.get("output"))
        or parameters.get("suggest")
        or parameters.get("top")
    ):
        return
    table, count = None if data.is_sample else data.table, data.length
    if new_rows := parameters.get("apply"):
        is_file = data.is_table and new_rows.is_file()  # A stream cannot be read twice.
        table, count = (
            read_table(new_rows, ReadOptions(header=data.options.header)) if is_file else None,
            0,
        )
    check_fits_sheet(table.height if table else count + 1, table.columns if table else {}, 1)


def _kinds(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [each.rpartition("=") for each in texts]
    if not all(name for name, _, _ in pairs):
        raise click.BadParameter("write it as NAME=KIND, such as zip=category")
    return {name: kind.strip().lower() for name, _, kind in pairs} or None
