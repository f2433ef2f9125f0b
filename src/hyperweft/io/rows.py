"""From the rows of a file's table to a hypergraph, whatever they stand for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.links import read_links
from hyperweft.io.memberships import encode_column, read_memberships
from hyperweft.io.options import ReadOptions
from hyperweft.io.roles import may_be_links, role_note
from hyperweft.io.table import FileTable, id_texts
from hyperweft.tables.frames import find_column


def hypergraph_of_rows(
    table: FileTable, roles: dict[str, str], options: ReadOptions, held_out: Iterable[str] = ()
) -> Hypergraph:
    """`roles` is what `roles_in` gave. The columns `held_out` are not learned from."""
    ignored = (find_column(table.columns, name) for name in options.ignored)
    unused = [*ignored, *held_out, *table.row_names]
    if roles:
        if given := options.given("id", "columns"):
            raise InputError(f"in a table of memberships or links, {listing(given)} cannot apply")
        h = (read_links if "source" in roles else read_memberships)(table, roles)
        said = [role_note(roles)] * (list(roles.values())[:2] != ["vertex", "edge"])
        if others := [name for name in table.columns if name not in (*roles.values(), *unused)]:
            said.append(f"Did not use {listing(others)}.")
        return replace(h, notes=(*table.notes, *said, *h.notes))

    columns, notes = dict(table.columns), table.notes
    if (id := id_column(table, options)) is not None:
        ids, positions = encode_column(table, id)
        if (positions >= 0).all():
            columns[id] = (
                from_numpy(ids[positions]) if ids.dtype != object else id_texts(columns[id])
            )
        notes += ("Named the rows by the file's index.",) * (options.id is None)
    kinds = options.columns
    if isinstance(kinds, Mapping):
        named = {find_column(columns, name): kinds[name] for name in kinds if name is not None}
        kinds = dict.fromkeys(columns if None in kinds else (), kinds.get(None, "")) | named
        unused = [name for name in unused if name not in table.row_names or name not in named]
    hypergraph = Hypergraph.from_table(
        columns, ignore=unused, id=id, columns=kinds, keep_case=options.keep_case
    )
    notes += hypergraph.notes
    if options.shape is None and {"vertex", "edge"} <= {name.casefold() for name in columns}:
        notes += ("Each row is a vertex. If rows are memberships, say --vertex and --edge.",)
    elif options.shape is None and may_be_links(table):
        notes += ("Each row is a vertex. If rows are links, say --shape pairs.",)
    return replace(hypergraph, notes=notes)


def id_column(table: FileTable, options: ReadOptions) -> str | None:
    """The one that the user named, or else an index in which every row has its own name."""
    if options.id is not None:
        return find_column(table.columns, options.id)
    if len(table.row_names) != 1:
        return None
    ids, positions = encode_column(table, table.row_names[0])
    return table.row_names[0] if len(ids) == len(table) and np.all(positions >= 0) else None
