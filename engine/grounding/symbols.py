"""Integer codes for the constants of one type."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relmark.engine.arrays import Ints

_DIRECT = 1 << 25  # integers below this are remembered in an array, so that only new ones are hashed


class Symbols:
    """Codes are only ever added, so that tables encoded in an earlier call stay valid.

    The integer 3 and the string "3" are the same constant.
    """

    def __init__(self) -> None:
        self._names = pa.array([], pa.large_string())
        self._of_number = np.zeros(0, np.int64)
        self._numeric = False

    def __len__(self) -> int:
        return len(self._names)

    def encode_names(self, names: Iterable[str]) -> Ints:
        return self.encode(pa.array(list(names), pa.large_string()))

    def encode(self, column: pa.Array) -> Ints:
        if not len(column):
            return np.zeros(0, np.int64)
        if pa.types.is_integer(column.type):
            self._numeric = True
            numbers = column.to_numpy()
            if numbers.min() >= 0 and numbers.max() < _DIRECT:
                return self._encode_numbers(numbers)
        column = column.dictionary_encode()
        indices: Ints = column.indices.to_numpy()
        return self._encode_distinct(column.dictionary)[indices]

    def _encode_numbers(self, numbers: Ints) -> Ints:
        if (missing := int(numbers.max()) + 1 - len(self._of_number)) > 0:
            self._of_number = np.append(self._of_number, np.full(missing, -1))
        codes = self._of_number[numbers]
        if codes.min() < 0:
            new = np.flatnonzero(np.bincount(numbers[codes < 0]))
            self._of_number[new] = self._encode_distinct(pa.array(new))
            codes = self._of_number[numbers]
        return codes

    def _encode_distinct(self, values: pa.Array) -> Ints:
        names = values.cast(pa.large_string())
        if names.equals(self._names[: len(names)]):  # columns often share one dictionary
            return np.arange(len(names))
        codes: Ints = pc.index_in(names, self._names).fill_null(-1).to_numpy().astype(np.int64)
        new = names.filter(codes < 0).dictionary_encode(null_encoding="encode")
        codes[codes < 0] = new.indices.to_numpy().astype(np.int64) + len(self)
        self._names = pa.concat_arrays([self._names, new.dictionary])
        return codes

    def names(self, codes: Ints) -> pa.Array:
        return self._names.take(codes).cast(pa.string())

    def decode(self, codes: Ints) -> pa.Array:
        """Integers if the tables gave this type as integers, and otherwise strings."""
        if self._numeric:
            with suppress(pa.ArrowInvalid):
                return self.names(codes).cast(pa.int64())
        return self.names(codes)

    def by_name(self, codes: Ints) -> Ints:
        order: Ints = pc.sort_indices(self.decode(codes)).to_numpy()
        return codes[order]
