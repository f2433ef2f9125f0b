"""Methods that divide the vertices with no labels to go on, one a file."""
