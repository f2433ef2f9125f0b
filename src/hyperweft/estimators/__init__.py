"""The verbs as scikit-learn estimators."""

from hyperweft.estimators.classifier import HypergraphClassifier
from hyperweft.estimators.clustering import HypergraphClustering
from hyperweft.estimators.embedding import HypergraphEmbedding
from hyperweft.estimators.regressor import HypergraphRegressor

__all__ = [
    "HypergraphClassifier",
    "HypergraphClustering",
    "HypergraphEmbedding",
    "HypergraphRegressor",
]
