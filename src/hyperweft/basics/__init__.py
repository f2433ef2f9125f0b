"""What every layer needs and that knows nothing of hypergraphs: errors, checks, progress, threads."""
