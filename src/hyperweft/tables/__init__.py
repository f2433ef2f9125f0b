"""From a table to a hypergraph: each row a vertex, each value of a column an edge."""
