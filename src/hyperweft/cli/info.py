"""`hyperweft info`."""

import json

import click
import numpy as np

from hyperweft.cli.group import printable
from hyperweft.cli.inputs import Load, input_options
from hyperweft.cli.summary import aligned, column_facts
from hyperweft.io.files import print_text


@click.command("info")
@input_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(load: Load, as_json: bool) -> None:
    """Show how a file is read: its size, its components and its columns."""
    data = load()
    hypergraph = data.hypergraph
    memberships = hypergraph.memberships
    sizes = np.bincount(hypergraph.components(), minlength=1)
    counts = {
        **({"rows": data.length} if data.is_sample else {}),
        "vertices": hypergraph.n_vertices,
        "edges": hypergraph.n_edges,
        "pins": hypergraph.n_pins,
        "components": np.count_nonzero(sizes),
        "largest_component": sizes[0],
        "isolated_vertices": np.count_nonzero(memberships == 0),
    }
    edge_sizes = hypergraph.table.edge_sizes if hypergraph.table else hypergraph.edge_sizes
    spreads = {
        name: dict(zip(("min", "median", "max"), np.percentile(each, [0, 50, 100]), strict=True))
        for name, each in (("edge_size", edge_sizes), ("edges_per_vertex", memberships))
        if len(each)
    }
    columns = hypergraph.table.columns if hypergraph.table else ()
    features = {
        "edge_weights": bool((hypergraph.weights != 1).any()),
        "pin_weights": "weight" in hypergraph.pin_attributes,
        "directions": hypergraph.is_directed,
    }
    if as_json:
        facts = {**counts, **spreads, **features, "notes": hypergraph.notes, **column_facts(data)}
        print_text(json.dumps(facts, indent=2, default=int))
        return
    rows = [(name.replace("_", " "), f"{count:,}") for name, count in counts.items()]
    rows += [
        (name.replace("_", " "), "{min:,.0f} to {max:,.0f}, median {median:,.0f}".format(**spread))
        for name, spread in spreads.items()
    ]
    rows += [(name.replace("_", " "), "yes") for name, present in features.items() if present]
    rows += [(f"column {column.name}", column.reading) for column in columns]
    print_text("\n".join(map(printable, [*aligned(rows), *hypergraph.notes])))
