"""`--report`: a page about the result, with the command that makes it again."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from hyperweft.tables.frames import find_column

ARGUMENTS, SHOWN = "hyperweft.arguments", "hyperweft.shown"


class Reporting(click.Command):
    """A command that takes `--report`, and so keeps its arguments as they were typed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        page = click.Path(dir_okay=False, path_type=Path)
        text = "Also write a page to send on, as this HTML file."
        self.params.append(click.Option(["--report"], type=page, callback=_html, help=text))
        if any(each.name == "ignore" for each in self.params):
            text = "Show this column in the report, though it was left out; repeatable."
            kept: dict[str, Any] = {
                "multiple": True,
                "expose_value": False,
                "callback": _keep_shown,
            }
            self.params.append(click.Option(["--show"], metavar="COLUMN", help=text, **kept))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = ["hyperweft", self.name, *args]
        return super().parse_args(ctx, args)


def _keep_shown(ctx: click.Context, _: click.Parameter, names: tuple[str, ...]) -> None:
    ctx.meta[SHOWN] = names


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
    cells, hidden = None, None
    if is_table:
        options, columns = data.options, data.whole.head
        ignored = [find_column(columns, name) for name in options.ignored]
        shown = [find_column(columns, name) for name in context.meta[SHOWN]]
        if both := [name for name in shown if name in ignored]:
            raise click.UsageError(f"--show: the column {both[0]!r} is ignored")
        # Ids go on the page only where they were asked for. An index may hold people's names.
        if options.id is None or find_column(columns, options.id) in ignored:
            is_harmless = options.id is None and result.vertices.dtype != object
            hidden = None if is_harmless and data.whole.named else data.kept
        cells = data.table and data.table.columns
    return render(
        result,
        cells,
        title="Standard input" if str(source) == "-" else source.name,
        command=shlex.join(context.meta[ARGUMENTS]),
        numbers=hidden,
        show=shown if is_table else (),
        scores=facts.get("scores"),
    )
