"""Communities of a network: one model, and one search for any number of them."""
