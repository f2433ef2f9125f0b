"""The best labelling of a factor model: one method a file, and `solve`, which combines them."""
