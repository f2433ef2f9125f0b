"""The only classes that a saved model can hold.

Each name, and the names and meanings of its class's fields, are part of the file format. A class
may move, and may gain a field that has a default. Any other change needs a new name, with the old
one kept for old files.
"""

CLASSES = {
    name: f"hyperweft.{path}"
    for name, path in {
        "model": "api.new_rows:Model",
        # How a table is read.
        "encoder": "tables.encoder:Encoder",
        "unused column": "tables.column:Column",
        "category column": "tables.categories:CategoryColumn",
        "ordered column": "tables.bins:Bins",
        "token column": "tables.tokens:Tokens",
        "anchors": "tables.anchors:Anchors",
        "scale": "tables.scale:Scale",
        "range": "core.table_values:Range",
        # What any result can be extended by.
        "edge votes": "operators.extension:EdgeVotes",
        "nystrom": "operators.extension:Nystrom",
        "harmonic extension": "models.harmonic:HarmonicExtension",
        "exceptions": "models.exceptions:Exceptions",
        # Clustering.
        "merged mixture": "models.merged_mixture:MergedMixture",
        "student mixture": "models.student_mixture:StudentMixture",
        "variables": "models.cells:Variables",
        "amount": "models.cells:Amount",
        "nominal": "models.cells:Nominal",
        # Labelling.
        "stacked rows": "models.stacked_rows:StackedRows",
        "layout": "models.layout:Layout",
        "ard gaussian process": "models.ard_gaussian_process:ArdGaussianProcess",
        "recursive feature machine": "models.recursive_feature_machine:RecursiveFeatureMachine",
        "gaussian field": "models.gaussian_field:GaussianField",
        "anchor graph": "models.anchor_graph:AnchorGraph",
        "edge spectrum": "models.edge_spectrum:EdgeSpectrum",
        "ridge regression": "models.ridge_regression:RidgeRegression",
        "random forest": "models.random_forest:RandomForest",
        "tf-idf ridge": "models.tfidf_ridge:TfidfRidge",
        "linear svm": "models.linear_svm:LinearSvm",
        "nearest centroid": "models.nearest_centroid:NearestCentroid",
        "text vectors": "models.text_vectors:TextVectors",
        "platt scaling": "models.platt_scaling:PlattScaling",
        "conformal interval": "models.conformal_interval:ConformalInterval",
        "box-cox": "models.conformal_interval:BoxCox",
        "novelty": "models.novelty:Novelty",
        "trend": "models.novelty:Trend",
        "hot deck": "models.hot_deck:HotDeck",
        "decision rule": "models.decision_rule:DecisionRule",
        "edge values": "operators.extension:EdgeValues",
        "temperature scaling": "models.temperature_scaling:TemperatureScaling",
        # scikit-learn's interface.
        "estimator": "estimators.base:SavedEstimator",
    }.items()
}
