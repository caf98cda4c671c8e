"""The rule graph's entail and contradict edges, among rule bodies and among labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relmark.knowledge.cache import Cache
from relmark.knowledge.schema import Relation
from relmark.knowledge.text.patterns import HEAD, TAIL, words
from relmark.neural.arrays import Floats, Ints
from relmark.neural.pretrained.hypotheses import fill, hypotheses
from relmark.neural.pretrained.reader import Reader
from relmark.neural.values import Edge

ENTAIL, CONTRADICT = 1, 2
NEIGHBOURS = 3
_NAMES = {HEAD: "X", TAIL: "Y"}
# As log-odds. Entailment models call texts that are merely unrelated contradictory, so that bar is higher.
_ENTAILS, _CONTRADICTS = 1.0, 4.0


class Links(NamedTuple):
    """Each node's nearest nodes, and the kind of edge from each to it: 0 where there is none."""

    nodes: Ints
    kinds: Ints

    def padded(self, count: int) -> Links:
        """With nodes that have no edges added, to make `count`."""
        extra = (0, count - len(self.nodes)), (0, 0)
        return Links(np.pad(self.nodes, extra), np.pad(self.kinds, extra))

    def edges(self, names: Sequence[str]) -> list[Edge]:
        return [
            Edge(names[other], "entail" if kind == ENTAIL else "contradict", name)
            for name, others, kinds in zip(names, self.nodes.tolist(), self.kinds, strict=True)
            for other, kind in zip(others, kinds, strict=True)
            if kind
        ]


def link(
    sentences: Sequence[str], vectors: Floats, reader: Reader, cache: Cache, most: int = NEIGHBOURS
) -> Links:
    """Asks about each one's `most` nearest neighbours. An empty sentence has no edges."""
    units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    likeness = units @ units.T
    texts = np.unique(np.array(sentences, str), return_inverse=True)[1]
    likeness[texts[:, None] == texts] = -np.inf  # the same words have nothing to tell each other
    nodes, kinds = np.zeros((2, len(sentences), NEIGHBOURS), np.int64)
    nodes[:, : len(sentences)] = np.argsort(-likeness, 1, kind="stable")[:, :NEIGHBOURS]
    asked = [
        (node, place)
        for (node, place), other in np.ndenumerate(nodes[:, : min(most, len(sentences))])
        if sentences[node] and sentences[int(other)] and texts[node] != texts[other]
    ]
    pairs = [(sentences[int(nodes[node, place])], sentences[node]) for node, place in asked]
    judged = reader.judge(pairs, cache, "Linking rules")
    for edge, entails, contradicts in zip(asked, judged.entails, judged.contradicts, strict=True):
        kinds[edge] = ENTAIL if entails > _ENTAILS else CONTRADICT if contradicts > _CONTRADICTS else 0
    return Links(nodes, kinds)


def body_sentence(matches: Sequence[list[str]]) -> str:
    """A body has gaps, so the shortest stretch that it matches, from mention to mention, speaks for it."""
    ends = (sorted((marked.index(HEAD), marked.index(TAIL))) for marked in matches)
    stretches = [marked[first : last + 1] for marked, (first, last) in zip(matches, ends, strict=True)]
    return " ".join(_NAMES.get(word, word) for word in min(stretches, key=len)[:40]) + "."


def link_labels(relations: Sequence[Relation | None], reader: Reader, cache: Cache) -> Links:
    """Labels are near if their statements share rare words. The null label, None, has no statement."""
    sentences = [
        fill(hypotheses(relation)[0], *_NAMES.values()) if relation else "" for relation in relations
    ]
    vocabulary = sorted({word for sentence in sentences for word in words(sentence)})
    holds = np.array([np.isin(vocabulary, words(sentence)) for sentence in sentences], float)
    return link(sentences, holds / holds.sum(0), reader, cache)
