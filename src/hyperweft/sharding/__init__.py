"""From files or a Dask frame to shards of whole edges, with no process holding them all."""
