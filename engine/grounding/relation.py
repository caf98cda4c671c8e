"""Relations over integer codes, and their joins.

A program has hundreds of rule shapes over the same few tables, so each table keeps its indexes, and a
join costs a few array lookups with no query to plan or text to escape.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from relmark.engine.arrays import Bools, Ints, joined, offsets_of, ranges

_WORTH_RETRYING = 10_000  # rows


class TooLarge(Exception):
    def __init__(self, size: int) -> None:
        self.size = size


class _Index:
    """Packs each row into one small key, so that looking a row up is reading an array."""

    def __init__(self, columns: Sequence[Ints], size: int) -> None:
        self._steps: list[tuple[Ints | None, int]] = []
        self.keys, self.space = np.zeros(size, np.int64), 1
        for column in columns:
            radix = int(column.max(initial=0)) + 2  # the last digit stands for any code beyond the table's
            self._steps.append((self._renumber() if self.space * radix > 1 << 62 else None, radix))
            self.keys *= radix
            self.keys += column
            self.space *= radix
        self._seen = self._renumber() if self.space > 24 * size + (1 << 17) else None

    def _renumber(self) -> Ints:
        seen, self.keys = np.unique(self.keys, return_inverse=True)
        self.space = len(seen) + 1
        return np.append(seen, np.iinfo(np.int64).max)

    def keys_of(self, probes: Sequence[Ints], size: int) -> Ints:
        keys = np.zeros(size, np.int64)
        for (seen, radix), probe in zip(self._steps, probes, strict=True):
            keys = _rank(seen, keys)
            keys *= radix
            keys += probe if probe.max(initial=0) < radix else np.minimum(probe, radix - 1)
        return _rank(self._seen, keys)

    @cached_property
    def first_row(self) -> Ints:
        rows = np.full(self.space, -1, np.int32)
        rows[self.keys[::-1]] = np.arange(len(self.keys), dtype=np.int32)[::-1]
        return rows  # type: ignore[return-value]

    @cached_property
    def buckets(self) -> tuple[Ints, Ints]:
        narrow = self.keys.astype(np.uint16) if self.space <= 1 << 16 else self.keys  # sorts by radix
        return offsets_of(np.bincount(self.keys, minlength=self.space)), np.argsort(narrow, kind="stable")


def _rank(seen: Ints | None, keys: Ints) -> Ints:
    if seen is None:
        return keys
    found = np.searchsorted(seen, keys)
    return np.where(seen[found] == keys, found, len(seen) - 1)


class Relation:
    def __init__(self, columns: Iterable[Ints], size: int | None = None) -> None:
        self.columns = tuple(columns)
        self.size = len(self.columns[0]) if size is None else size
        self._indexes: dict[tuple[int, ...], _Index] = {}

    def index(self, positions: Iterable[int] | None = None) -> _Index:
        key = tuple(range(len(self.columns)) if positions is None else positions)
        if key not in self._indexes:
            self._indexes[key] = _Index([self.columns[position] for position in key], self.size)
        return self._indexes[key]

    def find(self, probes: Sequence[Ints], size: int | None = None) -> Ints:
        """The first row equal to each probe, or -1."""
        index = self.index()
        return index.first_row[index.keys_of(probes, len(probes[0]) if size is None else size)].astype(
            np.int64
        )

    def grouped(self) -> tuple[Ints, Ints]:
        """The first row of each set of equal rows, and for every row the number of its set."""
        first = self.index().first_row[self.index().keys]
        leads = np.flatnonzero(first == np.arange(self.size, dtype=np.int32))
        if len(leads) == self.size:
            return leads, leads
        numbers = np.empty(self.size, np.int64)
        numbers[leads] = np.arange(len(leads))
        return leads, numbers[first]

    def take(self, rows: Ints) -> Relation:
        if len(rows) == self.size and (rows[1:] > rows[:-1]).all():
            return self  # keeps the indexes
        return Relation((column[rows] for column in self.columns), len(rows))

    def distinct(self) -> Relation:
        return self.take(self.grouped()[0])

    def plus(self, *others: Relation) -> Relation:
        parts = [self, *(other for other in others if other.size)]
        columns = map(joined, zip(*(part.columns for part in parts), strict=True))
        return self if len(parts) == 1 else Relation(columns, sum(part.size for part in parts))

    @cached_property
    def variety(self) -> list[int]:
        return [max(1, int(np.count_nonzero(np.bincount(column)))) for column in self.columns]


@dataclass(frozen=True, eq=False)
class Rows:
    """A relation whose columns are the values of named variables. A name may repeat, as in `P(x, x)`."""

    names: tuple[str, ...]
    relation: Relation

    @classmethod
    def of(cls, columns: dict[str, Ints], size: int) -> Rows:
        return cls(tuple(columns), Relation(columns.values(), size))

    def __len__(self) -> int:
        return self.relation.size

    def __getitem__(self, name: str) -> Ints:
        return self.relation.columns[self.names.index(name)]

    def select(self, names: Iterable[str]) -> Rows:
        return Rows.of({name: self[name] for name in names}, len(self))

    def take(self, rows: Ints) -> Rows:
        return Rows(self.names, self.relation.take(rows))

    def where(self, wanted: Bools) -> Rows:
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    def distinct(self) -> Rows:
        return Rows(self.names, self.relation.distinct())

    def with_column(self, name: str, column: Ints) -> Rows:
        return Rows((*self.names, name), Relation((*self.relation.columns, column)))

    def _shared(self, other: Rows) -> list[int]:
        return [position for position, name in enumerate(other.names) if name in self.names]

    def fanout(self, other: Rows) -> float:
        """About how many rows of `other` each row here would meet."""
        shared = self._shared(other)
        keys = prod(other.relation.variety[position] for position in shared)
        return len(other) / keys if len(shared) == len(other.names) else max(1.0, len(other) / keys)

    def join(self, other: Rows, limit: int) -> Rows:
        shared = self._shared(other)
        probes = [self[other.names[position]] for position in shared]
        if len(shared) == len(other.names):
            return self.where(other.relation.find(probes, len(self)) >= 0)
        if len(self) == 1:  # one scan is cheaper than building an index
            fits = np.ones(len(other), bool)
            for position, probe in zip(shared, probes, strict=True):
                fits &= other.relation.columns[position] == probe[0]
            theirs = np.flatnonzero(fits)
            sizes = np.array([len(theirs)])
        else:
            index = other.relation.index(shared)
            (offsets, order), keys = index.buckets, index.keys_of(probes, len(self))
            sizes = offsets[keys + 1] - offsets[keys]
            if sizes.sum() > limit:
                raise TooLarge(int(sizes.sum()))
            theirs = order[ranges(offsets[keys], sizes)]
        columns = {name: np.repeat(self[name], sizes) for name in self.names}
        consistent = np.ones(len(theirs), bool)
        for name, column in zip(other.names, other.relation.columns, strict=True):
            if name not in columns:
                columns[name] = column[theirs]
            elif name not in self.names:
                consistent &= columns[name] == column[theirs]
        return Rows.of(columns, len(theirs)).where(consistent)


def join_all(sources: Iterable[Rows], limit: int) -> Rows:
    """The natural join, taking next whichever source is expected to add the fewest rows.

    The smallest source is the usual start, but it can be a bad one: a few common words meet most sentences.
    """
    by_size = sorted(sources, key=len)
    if len(by_size) > 2 and len(by_size[-1]) > _WORTH_RETRYING:
        for start in by_size[:2]:
            with suppress(TooLarge):
                return _join_from(
                    [start], [s for s in by_size if s is not start], min(limit, 2 * len(by_size[-1]))
                )
    return _join_from([], by_size, limit)


def _join_from(first: list[Rows], pending: list[Rows], limit: int) -> Rows:
    rows = Rows.of({}, 1)
    while first or pending:
        pending.sort(key=rows.fanout)
        rows = rows.join((first or pending).pop(0), limit)
    return rows
