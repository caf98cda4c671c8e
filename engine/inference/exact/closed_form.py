"""Variables that nothing ties together: a sigmoid, or a softmax under `!`."""

import numpy as np

from relmark.engine.arrays import Floats, Ints, shares


def softmax(scores: Floats, none: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """The log-partition of each run of scores with its `none` score, and each score's probability."""
    if len(scores) == starts[-1] == len(none):
        log_total = np.logaddexp(scores, none)
        return log_total, shares(scores, log_total)
    sizes = np.diff(starts)
    peak = np.nan_to_num(np.maximum(np.maximum.reduceat(scores, starts[:-1]), none), neginf=0.0)
    mass = np.exp(scores - np.repeat(peak, sizes))
    total = np.add.reduceat(mass, starts[:-1]) + np.exp(none - peak)
    with np.errstate(divide="ignore"):
        return np.log(total) + peak, mass / np.repeat(np.where(total > 0, total, 1.0), sizes)
