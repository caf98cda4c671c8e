"""Weights from labelled atoms."""
