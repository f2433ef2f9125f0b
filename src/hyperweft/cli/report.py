"""`--report`: a page about the result, with the command that makes it again."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import numpy as np

ARGUMENTS = "hyperweft.arguments"


class Reporting(click.Command):
    """A command that takes `--report`, and so keeps its arguments as they were typed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        page = click.Path(dir_okay=False, path_type=Path)
        text = "Also write a page to send on, as this HTML file."
        self.params.append(click.Option(["--report"], type=page, callback=_html, help=text))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = ["hyperweft", self.name, *args]
        return super().parse_args(ctx, args)


def _html(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("a report is a web page, so its name must end in .html")
    return path


def report_page(result: Any, data: Any, facts: Mapping[str, Any]) -> bytes:
    """`data` is the `Dataset`, if the command has one."""
    from hyperweft.report.page import render

    context = click.get_current_context()
    source = context.params.get("input") or context.params["observations"]
    is_table = data is not None and data.is_table
    return render(
        result,
        data.table.columns if data is not None and data.table else None,
        title="Standard input" if str(source) == "-" else source.name,
        command=shlex.join(context.meta[ARGUMENTS]),
        numbered=is_table and not data.options.id and np.array_equal(data.rows, result.vertices),
        scores=facts.get("scores"),
    )
