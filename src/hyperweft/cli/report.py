"""`--report`, `--show` and `--describe`: what a page or a workbook is to be about."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hyperweft.io.dataset import Dataset
from hyperweft.tables.frames import find_column
from hyperweft.tables.kinds import chosen_kinds

if TYPE_CHECKING:
    from hyperweft.report.subject import Subject


class Reporting(click.Command):
    """A command that takes `--report`, and so keeps its arguments as they were typed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        page = click.Path(dir_okay=False, path_type=Path)
        text = "Also write a page to send on, as this HTML file."
        self.params.append(click.Option(["--report"], type=page, callback=_html, help=text))
        columns = {
            "--describe": "Profile this column without learning from it; repeatable.",
            "--show": "Show this column in the report, though it was left out; repeatable.",
        }
        kept: dict[str, Any] = {"multiple": True, "expose_value": False, "callback": _keep}
        if any(each.name == "ignore" for each in self.params):
            for name, text in columns.items():
                self.params.append(click.Option([name], metavar="COLUMN", help=text, **kept))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["hyperweft.arguments"] = ("hyperweft", self.name, *args)
        return super().parse_args(ctx, args)


def given(name: str) -> tuple[str, ...]:
    """The values of "describe" or "show", or all the "arguments"; none without `Reporting`."""
    return click.get_current_context().meta.get(f"hyperweft.{name}", ())


def _keep(ctx: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> None:
    ctx.meta[f"hyperweft.{parameter.name}"] = names


def _html(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("a report is a web page, so its name must end in .html")
    return path


def requested_columns(data: Dataset) -> tuple[list[str], list[str], list[str]]:
    """Those to show, those to describe, and the others that are ignored."""
    if not data.is_table:
        if given("show") or given("describe"):
            raise click.UsageError("--show and --describe need a table whose rows are the vertices")
        return [], [], []
    shown, described, ignored = (
        [find_column(data.whole.columns, name) for name in names]
        for names in (given("show"), given("describe"), data.options.ignored)
    )
    ignored = [name for name in ignored if name not in described]
    if both := [name for name in shown if name in ignored]:
        raise click.UsageError(f"--show: the column {both[0]!r} is ignored")
    return shown, described, ignored


def subject_of(result: Any, data: Dataset | None, facts: Mapping[str, Any]) -> "Subject":
    from hyperweft.report.subject import Subject

    scores = facts.get("scores", {})
    if data is None or not data.is_table:
        return Subject(result, scores=scores)
    shown, described, ignored = requested_columns(data)
    columns, id, kinds = data.whole.columns, data.options.id, data.options.columns
    named = {n: k for n, k in kinds.items() if n} if isinstance(kinds, Mapping) else kinds
    chosen = chosen_kinds(list(columns), named)
    numbers = data.table.numbers if data.table else None
    # Ids go on the page only where they were asked for. An index may hold people's names.
    is_asked = id is not None and find_column(columns, id) not in ignored
    is_harmless = (
        id is None and result.vertices.dtype != object and (data.whole.named or numbers is None)
    )
    return Subject(
        result,
        columns,
        data.kept,
        tuple(shown),
        {name: chosen[name] for name in described},
        None if numbers is None else numbers[data.kept],
        is_asked or is_harmless,
        scores,
    )


def report_page(subject: "Subject") -> bytes:
    from hyperweft.report.page import render

    parameters = click.get_current_context().params
    source = parameters.get("input") or parameters["observations"]
    title = "Standard input" if str(source) == "-" else source.name
    return render(subject, title, shlex.join(given("arguments")))
