"""What every layer needs, with no knowledge of hypergraphs: errors, checks, progress, threads."""
