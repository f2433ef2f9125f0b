"""What every command shares: its common options, its progress, and where its results go."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import IO, Any

import click

from hyperweft.basics.checks import plain
from hyperweft.basics.progress import on_progress
from hyperweft.basics.threads import use_threads
from hyperweft.cli.group import printable
from hyperweft.cli.guard import check_destinations
from hyperweft.cli.progress import ProgressBar
from hyperweft.cli.report import given, report_page, subject_of
from hyperweft.core.results import Result
from hyperweft.io.encoding import encoding_notes
from hyperweft.io.files import replacing
from hyperweft.io.output import is_workbook, table_writer, write_table
from hyperweft.io.spreadsheet import MAX_CHARACTERS

Command = Callable[..., None]
Outcome = tuple[Result, Iterable[str], Mapping[str, Any]]
"""A result, lines for people, and facts for programs."""

FILE = click.Path(dir_okay=False, path_type=Path)


def with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


@dataclass(frozen=True)
class Job:
    output: Path | None
    summary: Path | None
    report: Path | None
    model: Path | None
    seed: int
    quiet: bool
    bar: ProgressBar

    def finish(
        self,
        columns: Any,
        result: Result,
        lines: Iterable[str],
        facts: Mapping[str, Any],
        data: Any = None,
    ) -> None:
        """Write the result table; `lines` and the notes for people; `facts` for programs.

        A report takes its cells from the `Dataset`, `data`. Files are replaced once all are whole.
        """
        contents, lines = {}, list(lines)
        sheets: dict[str, Any] = {}
        is_profiled = data is not None and (is_workbook(self.output) or given("describe"))
        if self.report is not None or is_profiled:
            from hyperweft.report.profile import described_lines, profile_sheet

            subject = subject_of(result, data, facts)
            lines += described_lines(subject) if subject.described else []
            if is_profiled and is_workbook(self.output):
                sheets["Profile"] = profile_sheet(subject)
        lines += [*result.notes, *encoding_notes()]
        sheets["Notes"] = _notes_sheet(lines)
        if self.summary is not None:
            if data is not None and data.is_sample:
                facts = {**facts, "sample": {"rows": data.hypergraph.n_vertices, "of": data.length}}
            contents[self.summary] = _summary_file(result, facts)
        if self.report is not None:
            contents[self.report] = report_page(subject)
        if self.model is not None:
            from hyperweft.cli.apply import model_file

            contents[self.model] = model_file(data, result)
        if isinstance(columns, tuple):  # The results of a sample.
            from hyperweft.cli.apply import completed

            columns = completed(columns, data, result)
        else:
            self.bar.close()
        with ExitStack() as files:
            for path, encoded in contents.items():
                stream = files.enter_context(replacing(path))
                stream.write(encoded)
                stream.flush()
            write_table(columns, self.output or "-", sheets)
        self.say(lines)

    def stream(self, tables: Iterator[Any], outcome: Callable[[], Outcome]) -> None:
        """As `finish`, for an `outcome` that is known only once the `tables` have gone by."""
        lines: list[str] = []
        sheets = {"Notes": _notes_sheet(lines)}

        def runs(summary: IO[bytes] | None) -> Iterator[Any]:
            yield from tables
            result, gist, facts = outcome()
            lines.extend([*gist, *result.notes, *encoding_notes()])
            sheets["Notes"] = _notes_sheet(lines)
            if summary is not None:
                summary.write(_summary_file(result, facts))
                summary.flush()

        with nullcontext() if self.summary is None else replacing(self.summary) as summary:
            write_table(runs(summary), self.output or "-", sheets)
        self.say(lines)

    def say(self, lines: Iterable[str]) -> None:
        self.bar.close()
        if not self.quiet:
            for line in lines:
                click.echo(printable(line), err=True)


def job_options(command: Command) -> Command:
    """Add the common options, and pass them to the command as `job`."""

    @wraps(command)
    def run(
        output: Path | None,
        summary: Path | None,
        seed: int,
        threads: int | None,
        quiet: bool,
        report: Path | None = None,
        save_model: Path | None = None,
        **arguments: Any,
    ) -> None:
        if output is not None:
            table_writer(output)
        check_destinations([output or Path("-"), summary, report, save_model])
        bar = ProgressBar(enabled=not quiet)
        with closing(bar), use_threads(threads), on_progress(bar):
            command(job=Job(output, summary, report, save_model, seed, quiet, bar), **arguments)

    return with_options(
        run,
        click.option(
            "-o", "--output", type=FILE, help="Write .csv, .tsv, .xlsx, .json or .parquet."
        ),
        click.option("--summary", type=FILE, help="Also write the summary to this JSON file."),
        click.option("--seed", type=click.IntRange(0), default=0, help="Seed for random choices."),
        click.option("--threads", type=click.IntRange(1), help="Threads [default: all cores]."),
        click.option("-q", "--quiet", is_flag=True, help="Show no progress and no summary."),
    )


def _notes_sheet(lines: list[str]) -> list[list[str]]:
    return [["Notes"], *([each[:MAX_CHARACTERS]] for each in lines)]


def _summary_file(result: Result, facts: Mapping[str, Any]) -> bytes:
    account = "method", "reason", "parameters", "iterations", "residual", "converged", "notes"
    content = {name: getattr(result, name) for name in account} | dict(facts)
    return f"{json.dumps(content, indent=2, ensure_ascii=False, default=_jsonable)}\n".encode()


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(plain(value))
