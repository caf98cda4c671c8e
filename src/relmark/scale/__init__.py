"""Labelling a corpus of any size, in this process or on a cluster."""
