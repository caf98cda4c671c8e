"""Scores as the tables of facts that the network reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import special

from relmark.neural.ridge import Floats, Ints

LIMIT = 6.0  # no one model's word is worth odds of more than 400 to 1
_MOST_LABELS = 5
_PLAUSIBLE = 0.02  # where labels do not exclude each other

Facts = dict[str, pa.Table]


class Pairs(NamedTuple):
    """Labels to score, each a candidate's row and a relation's name."""

    rows: Ints
    relations: Sequence[str]

    @classmethod
    def of(cls, pairs: Sequence[tuple[int, str]]) -> Pairs:
        return cls(np.array([row for row, _ in pairs], np.int64), [relation for _, relation in pairs])

    def listed(self) -> list[tuple[int, str]]:
        return list(zip(self.rows.tolist(), self.relations, strict=True))


def table(pairs: Pairs, values: Floats) -> pa.Table:
    return pa.table(
        {
            "cand": pa.array(pairs.rows, pa.int32()),
            "rel": pa.array(pairs.relations, pa.string()),
            "value": pa.array(np.clip(values, -LIMIT, LIMIT).astype(np.float32)),
        }
    )


def probabilities(logits: Floats, exclusive: bool) -> Floats:
    found: Floats = special.softmax(logits, 1) if exclusive else special.expit(logits)
    return found


def plausible(logits: Floats, labels: list[str], exclusive: bool) -> pa.Table:
    """Each row's few likeliest labels.

    Where labels exclude each other only differences matter, so the best stands at the limit, and a label
    with no fact, at 0, is as unlikely as can be said.
    """
    values = logits - logits.max(1, keepdims=True) + LIMIT if exclusive else logits
    best = np.argsort(-values, 1, kind="stable")[:, :_MOST_LABELS]
    kept = np.take_along_axis(values, best, 1) > (0 if exclusive else special.logit(_PLAUSIBLE))
    rows, columns = np.nonzero(kept)[0], best[kept]
    return table(Pairs(rows, [labels[column] for column in columns]), values[rows, columns])


def proposed(logits: Floats, labels: list[str], exclusive: bool, proposals: Pairs) -> pa.Table:
    """The log-odds of each proposal whose relation is among `labels`."""
    column = {label: place for place, label in enumerate(labels)}
    pairs = Pairs.of([pair for pair in proposals.listed() if pair[1] in column])
    chances = probabilities(logits, exclusive)[pairs.rows, [column[name] for name in pairs.relations]]
    return table(pairs, special.logit(chances))
