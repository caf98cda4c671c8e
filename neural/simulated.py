"""A stand-in for a person, for benchmarks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from relmark.neural.values import Question

_AGREEING = 2 / 3


class SimulatedReviewer:
    """Sees the gold labels of the few sentences that a question shows, and nothing else.

    It gives the rule the relation of two thirds of them, or else rejects it. `gold[row]` is None where
    it is not known.
    """

    def __init__(self, gold: Sequence[str | None]) -> None:
        self.gold = gold

    def __call__(self, question: Question) -> str | None:
        shown = Counter(relation for row in question.rows if (relation := self.gold[row]) is not None)
        for relation, count in shown.most_common(1):
            if count >= _AGREEING * shown.total():
                return relation
        return None
