"""Exact methods, each for components of one kind."""
