"""From a ground network's probabilities to decisions."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from relmark import engine
from relmark.job.rule_files import LABEL
from relmark.runs.record import HARD


def accept(
    labels: pa.Table, probability: NDArray[np.float64], exclusive: bool, threshold: float
) -> NDArray[np.bool_]:
    """Labels above the threshold or, where relations exclude each other, each candidate's likeliest.

    A likeliest label must pass a threshold only if the user raised it: among many, it is often under half.
    """
    passing = probability.round(9) > threshold
    if not exclusive:
        return passing
    candidates = labels["cand"].to_numpy()
    starts = np.flatnonzero(np.diff(candidates, prepend=-1))
    best = (
        np.repeat(np.maximum.reduceat(probability, starts), np.diff(starts, append=len(candidates)))
        if len(starts)
        else probability
    )
    tied = np.flatnonzero(probability >= best - 1e-9)
    accepted = np.zeros(len(labels), np.bool_)
    accepted[tied[np.diff(candidates[tied], append=-1) != 0]] = True  # a tie goes to the last: the null label
    return accepted & passing if threshold > 0.5 else accepted


def hard_pushes(network: engine.Network) -> sparse.csr_array:
    """Labels by rules: `HARD` where a hard rule by itself demands the label, or minus that to forbid it."""
    nodes, signs = network.hard_literals >> 1, 1 - 2 * (network.hard_literals & 1)
    by_node = sparse.csr_array((signs, (nodes, network.hard_columns)), network.counts_by_node.shape)
    return HARD * by_node[network.literals(LABEL) >> 1].sign()
