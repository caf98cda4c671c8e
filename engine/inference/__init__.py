"""Probabilities and best worlds of a ground network."""
