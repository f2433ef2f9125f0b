"""`hyperweft apply`, and the options `--apply` and `--save-model` of the commands that learn."""

import io
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.cli.answers import answer_columns
from hyperweft.cli.job import FILE, Command, Job, job_options, with_options
from hyperweft.cli.names import name_column, name_options
from hyperweft.core.hypergraph import TableEdge
from hyperweft.core.results import Result
from hyperweft.core.results.base import numbered
from hyperweft.io.dataset import Dataset
from hyperweft.io.formats import FORMATS, naming, read_table
from hyperweft.io.locations import is_remote
from hyperweft.io.options import SHAPES, ReadOptions
from hyperweft.io.output import is_workbook
from hyperweft.io.spreadsheet import check_fits_sheet
from hyperweft.io.table import FileTable
from hyperweft.report.words import amount
from hyperweft.tables.arrow import from_numpy

if TYPE_CHECKING:
    from hyperweft.api.new_rows import Model, NewRows

SHOWN = 8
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
@job_options
def command(
    job: Job,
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
    columns, new, notes = _placed(
        new_rows,
        replace(fitted, reading={**fitted.reading, **given}),
        probabilities,
        names or bool(name),
    )
    facts = {"rows": len(new.reached), "unreached": np.count_nonzero(~new.reached)}
    job.finish(columns, Result(method=fitted.method, notes=notes), [_gist(new, fitted)], facts)


def applied(
    path: Path, data: Dataset, result: Any, probabilities: bool = False, names: bool = False
) -> tuple[FileTable, list[str]]:
    """The new rows with their results, and lines for the summary."""
    model = _model(data, result)
    columns, new, notes = _placed(path, model, probabilities, names)
    return columns, [_gist(new, model), *notes]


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
            "a model cannot be made on shards, or of a table that has --dual or parts cut away"
        )
    return replace(extend(h, result), reading={name: getattr(data.options, name) for name in KEPT})


def _placed(
    path: Path, model: "Model", probabilities: bool, names: bool
) -> tuple[FileTable, "NewRows", tuple[str, ...]]:
    if probabilities and (model.classes is None or not len(model.classes)):
        raise click.UsageError("--probabilities needs a model of classes or tags")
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
    if model.verb == "embed":
        results: dict[str, Any] = numbered("x", new.coordinates)
    elif model.classes is not None:
        results = answer_columns(new, model.classes, probabilities)
    else:
        confidence = from_numpy(new.confidence.round(4), new.reached)
        named = name_column(new.labels, model.names) if names else {}
        results = {model.verb: new.labels, **named, "confidence": confidence}
        results |= {} if new.unfamiliar is None else {"unfamiliar": new.unfamiliar}
    notes += new.notes
    if new.unfamiliar is not None and (count := np.count_nonzero(new.unfamiliar)):
        known = "cluster" if model.verb == "cluster" else "labelled one"
        notes += (f"Unfamiliar: {counted(count, 'new row')} unlike every {known}.",)
    if missed := np.count_nonzero(~new.reached):
        notes += (f"No evidence reaches {counted(missed, 'new row')}.",)
    return (data.with_results if model.encoder is None else table.beside)(results), new, notes


def _gist(new: "NewRows", model: "Model") -> str:
    """How many of the new rows got each of the commonest answers."""
    opening = f"Applied to {counted(len(new.reached), 'new row')}"
    if model.verb == "embed" or not new.reached.any():
        return f"{opening}."
    found = new.labels[new.reached].tolist()
    if new.interval is not None:
        return f"{opening}: values from {amount(min(found))} to {amount(max(found))}."
    sizes = Counter(found if new.codes is not None else chain(*found)).most_common()
    link = "in cluster" if model.verb == "cluster" else "labelled"
    shown = [f"{size:,} {link} {name}" for name, size in sizes[:SHOWN]]
    return f"{opening}: {', '.join(shown + ['...'] * (len(sizes) > SHOWN))}."
