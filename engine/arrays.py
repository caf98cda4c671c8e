"""Array types, and the handling of ragged rows that the rest of the engine shares."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def joined(parts: Iterable[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *parts])


def offsets_of(sizes: Ints) -> Ints:
    """Row `i` of a ragged array is `offsets[i]:offsets[i + 1]`."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def owners(sizes: Ints) -> Ints:
    """The row of each element of a ragged array."""
    return np.repeat(np.arange(len(sizes)), sizes)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """`arange(start, start + size)` for each start and size, end to end."""
    offsets = offsets_of(sizes)
    positions = np.repeat(starts - offsets[:-1], sizes)
    positions += np.arange(offsets[-1])
    return positions


def sums(rows: Ints, values: Floats | Ints, size: int) -> Floats:
    return np.bincount(rows, values, size).astype(np.float64, copy=False)


def groups(keys: Ints) -> Iterator[Ints]:
    """The positions of each distinct key, in order."""
    order = np.argsort(keys, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ()


def log_sum_exp(values: Floats, axis: int) -> Floats:
    """Keeps the axis. Several times quicker than SciPy's on the small arrays that elimination makes."""
    peak = values.max(axis, keepdims=True)
    peak[peak == -np.inf] = 0.0
    with np.errstate(divide="ignore"):
        total: Floats = np.log(np.exp(values - peak).sum(axis, keepdims=True)) + peak
    return total


def shares(values: Floats, log_total: Floats) -> Floats:
    """`exp(values - log_total)`, and 0 where everything is impossible."""
    return np.exp(values - np.where(log_total == -np.inf, 0.0, log_total))
