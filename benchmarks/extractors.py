"""Two small relation extractors over Mintz-style features, to measure what a set of labels is worth."""

import random
from collections import defaultdict

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from relmark import Inputs, LiveProject
from relmark.knowledge.evidence.built_in import built_in_sources
from relmark.knowledge.evidence.gathering import gather

FEATURES = [
    "HeadType",
    "TailType",
    "Phrase",
    "Neighbour",
    "WordBetween",
    "Distance",
    "Path",
    "PathShape",
    "PathWord",
    "Governor",
]


class Features:
    """Each feature alone, and joined with the pair's types and order. No name is one."""

    def __init__(self, parser):
        self.parser, self.vectoriser = parser, DictVectorizer()

    def of(self, rows, fit=False):
        shard = LiveProject(Inputs(rows, parser=self.parser, neural=False, rules="lexical")).whole()
        facts, found = gather(shard, built_in_sources({}), [*FEATURES, "HeadFirst"]), [[] for _ in rows]
        for name, table in facts.items():
            for row, *value in zip(*(column.to_pylist() for column in table.columns), strict=True):
                found[row].append(f"{name}{value}")
        for features in found:
            frame = " ".join(f for f in features if f.startswith(("HeadType", "TailType", "HeadFirst")))
            features += [f"{frame} {feature}" for feature in features]
        counts = [dict.fromkeys(features, 1) for features in found]
        return sparse.csr_array(
            self.vectoriser.fit_transform(counts) if fit else self.vectoriser.transform(counts)
        )


def plain_classifier(train, labels, _pairs, test, relations):
    """One logistic regression a relation. Returns log-odds, candidates by relations."""
    scores = np.full((test.shape[0], len(relations)), -99.0)

    for column, relation in enumerate(relations):
        wanted = [relation in given for given in labels]
        if any(wanted):
            scores[:, column] = LogisticRegression(max_iter=300).fit(train, wanted).decision_function(test)
    return scores


def multir(train, labels, pairs, test, relations, epochs=10):
    """MultiR's perceptron: each of a pair's relations is expressed by at least one of its sentences.

    A bag is a pair's sentences that have the same labels, so a rejected sentence stays rejected.
    Returns each candidate's margin for its best relation, and -99 for the others.
    """
    bags = defaultdict(list)
    for row, (pair, given) in enumerate(zip(pairs, labels, strict=True)):
        bags[pair, *sorted(relations.index(relation) + 1 for relation in given)].append(row)
    bags = [(train[rows], facts) for (_, *facts), rows in bags.items()]
    weights, total = (np.zeros((train.shape[1], len(relations) + 1)) for _ in range(2))
    rng, step = random.Random(0), 0
    for _ in range(epochs):
        rng.shuffle(bags)
        for sentences, facts in bags:
            step += 1
            scores = sentences @ weights
            guessed = scores.argmax(1)
            if sorted(set(guessed) - {0}) != facts:
                for row, (right, wrong) in enumerate(zip(_covering(scores, facts), guessed, strict=True)):
                    active = sentences.indices[sentences.indptr[row] : sentences.indptr[row + 1]]
                    for column, change in ((right, 1), (wrong, -1)):
                        weights[active, column] += change
                        total[active, column] += change * step
    scores = test @ (weights - total / step)  # the average over all steps
    margins = scores[:, 1:] - scores[:, :1]
    return np.where(margins == margins.max(1, keepdims=True), margins, -99.0)


def _covering(scores, facts):
    """The best labelling of a bag that uses only its facts, and each of them if it has the sentences."""
    allowed = np.array([0, *facts])
    chosen, free = allowed[scores[:, allowed].argmax(1)], set(range(len(scores)))
    for fact in facts:
        if free:
            row = max(free, key=lambda row: scores[row, fact] - scores[row, chosen[row]])
            chosen[row] = fact
            free.remove(row)
    return chosen
