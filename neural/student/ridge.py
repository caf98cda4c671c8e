"""Kernel ridge regression, whose held-out scores have a closed form, and their scaling to log-odds.

Scores are computed in double precision, where the order of a sum, which changes with the size of a batch,
leaves no trace in a 32-bit result.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, special

from relmark.neural.arrays import Floats, Ints

# A label's only example is always wrong when held out, which would teach that scores mean nothing.
_LEAST_SLOPE = 0.3


class Scaler(NamedTuple):
    """Standardises rows-by-parts-by-width features, and makes each row a unit vector of equal parts."""

    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Floats) -> Scaler:
        spread = features.std(0, dtype=np.float32)
        return cls(features.mean(0, dtype=np.float32), spread + 0.1 * np.median(spread) + 1e-6)

    def apply(self, features: Floats) -> Floats:
        scaled = (features - self.mean) / self.spread
        scaled /= np.linalg.norm(scaled, axis=2, keepdims=True) * features.shape[1] ** 0.5 + 1e-9
        return scaled.reshape(len(features), self.mean.size)


def kernel(left: Floats, right: Floats) -> Floats:
    """The Gaussian kernel of unit vectors."""
    return np.exp(left.astype(np.float64) @ right.astype(np.float64).T - 1)


def solve(gram: Floats, targets: Floats, groups: Ints, penalty: float | Floats) -> tuple[Floats, Floats]:
    """Each row's coefficients, and the scores that it would get had its whole group been left out."""
    inverse = linalg.inv(gram + penalty * np.eye(len(gram)), assume_a="pos")
    coefficients = inverse @ targets
    held_out = np.empty_like(coefficients)
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        held_out[rows] = targets[rows] - np.linalg.solve(inverse[np.ix_(rows, rows)], coefficients[rows])
    return coefficients, held_out


class Link(NamedTuple):
    """Scales scores into calibrated logits, for a softmax or for sigmoids."""

    slope: float
    offset: float

    @classmethod
    def fit(cls, scores: Floats, targets: Floats, exclusive: bool) -> Link:
        """`scores` must be held out. A prior keeps a handful of rows from giving a wild slope."""
        prior = np.array([1.0, 0.0])

        def loss(parameters: Floats) -> float:
            logits = parameters[0] * scores + parameters[1]
            if exclusive:
                misfit = -(targets * special.log_softmax(logits, 1)).sum()
            else:
                misfit = (np.logaddexp(0, logits) - targets * logits).sum()
            return float(misfit + ((parameters - prior) ** 2).sum() / 2)

        return cls(*map(float, optimize.minimize(loss, prior, bounds=[(_LEAST_SLOPE, None), (None, None)]).x))

    def scaled(self, factor: float) -> Link:
        return Link(factor * self.slope, factor * self.offset)

    def apply(self, scores: Floats) -> Floats:
        return self.slope * scores + self.offset


def soft_logit(scores: Floats) -> Floats:
    """Like a logit, but defined for the scores below 0 and above 1 that regression gives."""
    shaped: Floats = 2 * (np.arcsinh(8 * scores) - np.arcsinh(8 * (1 - scores)))
    return shaped
