"""The data structures: hypergraphs, their ids and pins, and the results of the verbs."""
