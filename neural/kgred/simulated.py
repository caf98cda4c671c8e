"""A stand-in for a person, for benchmarks."""

from collections import Counter
from collections.abc import Mapping

from relmark.knowledge.text.records import Candidate
from relmark.neural.values import Question

_AGREEING = 2 / 3


class SimulatedReviewer:
    """Sees the gold labels of the few sentences that a question shows, and nothing else.

    It gives the rule the relation of two thirds of them, or else rejects it. `gold` is keyed by a
    candidate's text and the starts of its head and tail.
    """

    def __init__(self, gold: Mapping[tuple[str, int, int], str]) -> None:
        self.gold = gold

    def __call__(self, question: Question, shown: list[Candidate]) -> str | None:
        places = ((text, head.start, tail.start) for text, head, tail in shown)
        relations = Counter(self.gold[place] for place in places if place in self.gold)
        for relation, count in relations.most_common(1):
            if count >= _AGREEING * relations.total():
                return relation
        return None
