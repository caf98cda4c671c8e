"""Turns each candidate into vectors for its mentions' tokens and the tokens near them, once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from relmark.knowledge.cache import Cache, digest
from relmark.knowledge.text.records import Candidate
from relmark.neural.pretrained.models import MAX_TOKENS, Transformer, identity, number_format
from relmark.neural.pretrained.window import Window, window

_FORMAT = 2
# The encoder reads the whole window, but later steps need only the tokens near the mentions.
_KEPT_OUTSIDE, _KEPT_MENTION, _KEPT_BETWEEN = 2, 4, 12
# A byte a number halves the cache, and changes no score that we measured.
_STORED = torch.float8_e4m3fn


class Role(IntEnum):
    """Where a token stands. FORWARD and BACKWARD are between the mentions, head first or tail first."""

    HEAD = 0
    TAIL = 1
    FORWARD = 2
    BACKWARD = 3
    BEFORE = 4
    AFTER = 5
    START = 6
    REST = 7  # the mean of the tokens that were not kept


@dataclass(frozen=True)
class Encodings:
    """The kept tokens of many candidates, end to end. Row `i` has tokens `bounds[i]:bounds[i + 1]`."""

    codes: Tensor
    roles: Tensor
    bounds: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    def batch(self, rows: NDArray[np.int64]) -> tuple[Tensor, Tensor, Tensor]:
        """The rows' vectors and roles end to end, and a rows-by-places mask that lays them out."""
        starts, lengths = self.bounds[rows], self.bounds[rows + 1] - self.bounds[rows]
        places = np.arange(lengths.max())
        mask = places < lengths[:, None]
        tokens = torch.from_numpy((starts[:, None] + places)[mask])
        return self.codes[tokens].view(_STORED).float(), self.roles[tokens].long(), torch.from_numpy(mask)

    def digest(self, rows: NDArray[np.int64]) -> bytes:
        parts = (slice(self.bounds[row], self.bounds[row + 1]) for row in rows)
        return digest([digest(self.codes[p].numpy().tobytes(), self.roles[p].tolist()) for p in parts])

    def by_length(self, rows: NDArray[np.int64], tokens: int = 512) -> Iterator[NDArray[np.int64]]:
        """Positions in `rows`, in batches of one length."""
        lengths = np.diff(self.bounds)[rows]
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            yield from np.array_split(alike, -(-len(alike) * length // tokens))


class Encoder:
    """The lowest `depth` of a pretrained model, loaded only if the cache lacks an answer."""

    def __init__(self, name: str, depth: float, context: int, precision: str) -> None:
        self.name, self.depth, self.context, self.precision = name, depth, context, precision

    @property
    def version(self) -> object:
        return _FORMAT, identity(self.name), self.depth, number_format(self.precision)

    def encode(self, candidates: Sequence[Candidate], cache: Cache) -> Encodings:
        windows = [window(candidate, self.context) for candidate in candidates]
        order = sorted(range(len(windows)), key=lambda row: len(windows[row].text))  # fuller batches
        ordered = [windows[row] for row in order]
        found = cache.each("encodings", self.version, ordered, self._compute, task="Encoding sentences")
        entries = [found[place] for place in np.argsort(order)]
        bounds = np.cumsum([0, *(entry[0] for entry in entries)])
        joined = bytearray().join(memoryview(entry)[1:] for entry in entries)
        tokens = torch.frombuffer(joined, dtype=torch.uint8).view(bounds[-1], -1)
        return Encodings(tokens[:, 1:], tokens[:, 0], bounds)

    @cached_property
    def _transformer(self) -> Transformer:
        return Transformer(self.name, self.precision, depth=self.depth)

    def _compute(self, windows: list[Window]) -> list[bytes]:
        """Each entry is a count of tokens, then each token's role and vector."""
        sharing: dict[str, list[int]] = {}
        for row, part in enumerate(windows):
            sharing.setdefault(part.text, []).append(row)
        texts = list(sharing)
        tokens = self._transformer.tokenizer(
            texts, truncation=True, max_length=MAX_TOKENS, return_offsets_mapping=True
        )
        entries = [b""] * len(windows)
        for batch, output in self._transformer.run(tokens):
            for text, states in zip(batch, output.last_hidden_state.float().cpu(), strict=True):
                for row in sharing[texts[text]]:
                    kept, roles = _choose(tokens["offset_mapping"][text], windows[row])
                    rest = sorted(set(range(len(states))) - set(kept)) or [0]
                    vectors = torch.cat([states[kept], states[rest].mean(0, keepdim=True)])
                    codes = vectors.clamp_(-448, 448).to(_STORED).view(torch.uint8).numpy()
                    table = np.column_stack([np.array([*roles, Role.REST], np.uint8), codes])
                    entries[row] = bytes([len(table)]) + table.tobytes()
        return entries


def _choose(offsets: list[tuple[int, int]], part: Window) -> tuple[list[int], list[Role]]:
    """The tokens to keep, and their roles."""

    def covering(start: int, end: int) -> list[int]:
        inside = [token for token, (a, b) in enumerate(offsets) if a < end and b > start and a < b]
        return inside or [len(offsets) - 1]  # the mention was cut off, or is all characters that are dropped

    def ends(tokens: Sequence[int], most: int) -> Sequence[int]:
        return tokens if len(tokens) <= most else [*tokens[: most // 2], *tokens[-most // 2 :]]

    head, tail = covering(*part.head), covering(*part.tail)
    first, last = min(head[0], tail[0]), max(head[-1], tail[-1])
    between = range(min(head[-1], tail[-1]) + 1, max(head[0], tail[0]))
    parts = {
        Role.START: [0],
        Role.BEFORE: range(max(1, first - _KEPT_OUTSIDE), first),
        Role.HEAD: ends(head, _KEPT_MENTION),
        Role.FORWARD if part.head < part.tail else Role.BACKWARD: ends(between, _KEPT_BETWEEN),
        Role.TAIL: ends(tail, _KEPT_MENTION),
        Role.AFTER: range(last + 1, min(len(offsets) - 1, last + 1 + _KEPT_OUTSIDE)),
    }
    return [token for kept in parts.values() for token in kept], [
        r for r, kept in parts.items() for _ in kept
    ]
