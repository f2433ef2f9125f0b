"""The verbs: take in what the user passed, and pick a method."""
