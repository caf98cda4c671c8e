"""The frozen encoder's vectors for every token of a text."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from relmark.knowledge.cache import Cache
from relmark.knowledge.tables import pack, unpack
from relmark.neural.pretrained.models import Transformer, identity, number_format

_BATCH = 32  # texts, which may be whole documents
_FORMAT = 1
_MOST_TOKENS = 512  # that the encoder takes at once. A longer text is read in pieces
_STORED, _LARGEST = torch.float8_e4m3fn, 448


class Tokens(NamedTuple):
    """`offsets` has each token's start and end. The tokenizer's own marks are empty, and in order."""

    offsets: NDArray[np.int32]
    codes: Tensor

    @property
    def vectors(self) -> Tensor:
        return self.codes.view(_STORED).float()


class TokenEncoder:
    """The lowest `depth` of a pretrained model, loaded only if the cache lacks an answer."""

    def __init__(self, name: str, depth: float, precision: str) -> None:
        self.name, self.depth, self.precision = name, depth, precision

    @property
    def version(self) -> object:
        return _FORMAT, identity(self.name), self.depth, number_format(self.precision)

    def encode(self, texts: Sequence[str], cache: Cache, keep: bool = True) -> list[Tokens]:
        """Vectors take some hundred times the room of their text, so only training should `keep` them."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))  # fuller batches
        task = "Encoding documents" * keep
        entries = cache.each("tokens", self.version, distinct, self._compute, _BATCH, task=task, keep=keep)
        found = dict(zip(distinct, map(_tokens, entries), strict=True))
        return [found[text] for text in texts]

    @cached_property
    def _transformer(self) -> Transformer:
        return Transformer(self.name, self.precision, depth=self.depth)

    def _compute(self, texts: list[str]) -> list[bytes]:
        model = self._transformer
        pieces = model.tokenizer(
            texts,
            truncation=True,
            max_length=min(_MOST_TOKENS, model.tokenizer.model_max_length),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        codes: dict[int, bytes] = {}
        for rows, output in model.run(pieces):
            states = output.last_hidden_state.float().cpu().clamp(-_LARGEST, _LARGEST)
            codes |= zip(
                rows, map(bytes, states.to(_STORED).view(torch.uint8).flatten(1).numpy()), strict=True
            )
        parts: list[list[int]] = [[] for _ in texts]
        for row, number in enumerate(pieces["overflow_to_sample_mapping"]):
            parts[number].append(row)
        return [
            pack(
                {
                    "offsets": np.concatenate(
                        [pieces["offset_mapping"][row] for row in rows], dtype=np.int32
                    ).tobytes(),
                    "codes": b"".join(codes[row] for row in rows),
                }
            )
            for rows in parts
        ]


def _tokens(entry: bytes) -> Tokens:
    parts = unpack(entry)
    offsets = np.frombuffer(parts["offsets"], np.int32).reshape(-1, 2)
    offsets = np.where(offsets[:, 1:] > 0, offsets, np.maximum.accumulate(offsets[:, 1])[:, None])
    return Tokens(
        offsets, torch.frombuffer(bytearray(parts["codes"]), dtype=torch.uint8).view(len(offsets), -1)
    )
