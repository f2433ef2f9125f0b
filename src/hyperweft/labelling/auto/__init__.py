"""The default labelling. `method` puts the parts together."""
