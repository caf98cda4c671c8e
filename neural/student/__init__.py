"""The models that learn from a job's own labels: the classifier and the verifier."""
