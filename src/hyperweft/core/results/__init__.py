"""What the verbs return: the answer, and what was done to get it."""

from hyperweft.core.results.base import Result
from hyperweft.core.results.clustering import Clustering
from hyperweft.core.results.labelling import Labelling
from hyperweft.core.results.spectra import Embedding, Spectrum

__all__ = ["Clustering", "Embedding", "Labelling", "Result", "Spectrum"]
