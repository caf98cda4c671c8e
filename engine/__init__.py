"""Markov logic: syntax, grounding, inference and learning."""
