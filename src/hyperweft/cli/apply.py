"""`hyperweft apply`, and the options `--apply` and `--save-model` of the commands that learn."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hyperweft.basics.errors import NotDistributedError
from hyperweft.cli.job import FILE, Command, Job, Outcome, job_options, with_options
from hyperweft.cli.names import name_options
from hyperweft.cli.new_results import Tally, result_columns
from hyperweft.cli.shards import OpenPool, pool_options
from hyperweft.core.hypergraph import TableEdge
from hyperweft.core.results import Result
from hyperweft.io.dataset import Dataset
from hyperweft.io.formats import FORMATS, naming, read_table
from hyperweft.io.locations import is_remote
from hyperweft.io.options import SHAPES, ReadOptions
from hyperweft.io.output import is_workbook
from hyperweft.io.spreadsheet import check_fits_sheet
from hyperweft.io.table import FileTable

if TYPE_CHECKING:
    from hyperweft.api.new_rows import Model

# The options of INPUT that hold for new rows too.
KEPT = ("shape", "header", "vertex", "edge", "weight", "dual", "unweighted", "undirected")


class ExistingPath(click.Path):
    """An address is looked for when it is read."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return Path(value) if is_remote(value) else super().convert(value, param, ctx)


EXISTING = ExistingPath(exists=True, path_type=Path, allow_dash=True)


def apply_option(command: Command) -> Command:
    """`Job` takes --save-model; the command takes --apply."""
    return with_options(
        command,
        click.option(
            "--apply",
            type=EXISTING,
            metavar="NEW_ROWS",
            help="Learn from INPUT, but write the results for these new rows.",
        ),
        click.option("--save-model", type=FILE, help="Also keep the model, for `hyperweft apply`."),
    )


@click.command("apply")
@click.argument("model", type=FILE)
@click.argument("new_rows", type=EXISTING)
@click.option(
    "--format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="NEW_ROWS' format [default: its extension; csv for -, standard input].",
)
@click.option("--shape", type=click.Choice(SHAPES), help="What each line is.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--vertex", metavar="COLUMN", help="In a table of memberships: the member.")
@click.option("--edge", metavar="COLUMN", help="In such a table: the group.")
@click.option("--dual/--no-dual", default=None, help="Swap vertices and edges.")
@click.option("--probabilities", is_flag=True, help="Add a column p_CLASS for each class or tag.")
@name_options
@pool_options
@job_options
def command(
    job: Job,
    open_pool: OpenPool | None,
    model: Path,
    new_rows: Path,
    probabilities: bool,
    name: dict[int, str],
    names: bool,
    **options: Any,
) -> None:
    """Give new rows their results, from a MODEL that --save-model kept.

    NEW_ROWS is read as the model's own input was, except where an option says otherwise.
    """
    from hyperweft.api.new_rows import read_model

    fitted = read_model(model)[0]
    fitted = fitted.renamed(name) if name or names else fitted
    given = {name: value for name, value in options.items() if value is not None}
    fitted, names = replace(fitted, reading={**fitted.reading, **given}), names or bool(name)
    if open_pool is not None:
        return _stream(job, open_pool, new_rows, fitted, probabilities, names)
    columns, tally, notes = _placed(new_rows, fitted, probabilities, names)
    return job.finish(columns, *_outcome(fitted, tally, notes))


def _outcome(model: "Model", tally: Tally, notes: tuple[str, ...]) -> Outcome:
    facts = {"rows": tally.rows, "unreached": tally.unreached}
    return Result(method=model.method, notes=notes), [tally.gist(model.verb)], facts


def _stream(
    job: Job, open_pool: OpenPool, path: Path, model: "Model", probabilities: bool, names: bool
) -> None:
    from hyperweft.cli.streaming import applied_pieces
    from hyperweft.sharding.pieces import pieces_of

    if model.encoder is None:
        raise NotDistributedError("a model that is not of a table")
    _check_probabilities(model, probabilities)
    pool, tally = open_pool(), Tally()
    with naming(path):
        pieces = pieces_of(path, pool, ReadOptions(**model.reading))

    def outcome() -> Outcome:
        notes = (f"In one part of the file: {each}" for each in tally.notes)
        return _outcome(
            model,
            tally,
            (*pieces.head.notes_with(tally.skipped), *notes, *tally.doubts(model.verb)),
        )

    job.stream(applied_pieces(pool, pieces, model, probabilities, names, tally), outcome)


def _check_probabilities(model: "Model", probabilities: bool) -> None:
    if probabilities and (model.classes is None or not len(model.classes)):
        raise click.UsageError("--probabilities needs a model of classes or tags")


def applied(
    path: Path, data: Dataset, result: Any, probabilities: bool = False, names: bool = False
) -> tuple[FileTable, list[str]]:
    """The new rows with their results, and lines for the summary."""
    model = _model(data, result)
    columns, tally, notes = _placed(path, model, probabilities, names)
    return columns, [tally.gist(model.verb), *notes]


def completed(sample: Any, data: Dataset, result: Any) -> Iterator[FileTable]:
    """The whole of a long table, with the results of a model of its sample."""
    from hyperweft.cli.streaming import completed_pieces

    return completed_pieces(
        sample.table, sample.results, None if sample.table.is_at_hand else _model(data, result)
    )


def model_file(data: Dataset, result: Any) -> bytes:
    from hyperweft.api.new_rows import write_model

    write_model(_model(data, result), stream := io.BytesIO())
    return stream.getvalue()


def _model(data: Dataset, result: Any) -> "Model":
    from hyperweft.api.extension import extend

    h = data.hypergraph
    is_cut = h.table is None and any(isinstance(ids[0], TableEdge) for ids in (h.edges, h.vertices))
    if h.is_sharded or is_cut:
        raise click.UsageError(
            "there is no model of sharded memberships, or of a table that has --dual or parts cut"
        )
    return replace(extend(h, result), reading={name: getattr(data.options, name) for name in KEPT})


def _placed(
    path: Path, model: "Model", probabilities: bool, names: bool
) -> tuple[FileTable, Tally, tuple[str, ...]]:
    _check_probabilities(model, probabilities)
    with naming(path):
        options = ReadOptions(**model.reading)
        if model.encoder is None:
            data = Dataset.load(path, {}, options)
            new, notes = model(data.hypergraph), data.hypergraph.notes
        else:
            table = read_table(path, options)
            if is_workbook(click.get_current_context().params["output"]):
                check_fits_sheet(table.height, table.columns, 2)
            new, notes = model(table.columns), table.notes
    results, tally = result_columns(new, model, probabilities, names), Tally.of(new, model)
    columns = (data.with_results if model.encoder is None else table.beside)(results)
    return columns, tally, (*notes, *tally.notes, *tally.doubts(model.verb))
