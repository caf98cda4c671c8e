"""Chooses the rules most worth a person's check."""

from collections.abc import Collection

import numpy as np
from scipy import special

from relmark.neural.arrays import Floats, Ints
from relmark.neural.kgred import inconsistency
from relmark.neural.kgred.graph import ENTAIL
from relmark.neural.kgred.rounds import Rounds
from relmark.neural.values import Question

_SHOWN = 6
_ALTERNATIVES = 3
_LEAST_PRECISION = 0.5  # below this a body is too mixed to be a rule for any relation
_MOST_OVERLAP = 0.5


def questions(rounds: Rounds, decided: Collection[str], count: int, corpus_rows: Ints) -> list[Question]:
    """The best `count`, no two about much the same sentences. `corpus_rows` renumbers the sentences."""
    material, proposed = rounds.material, rounds.proposed
    if not material.patterns:
        return []
    scores, asked = _scores(rounds), list[Question]()
    seen = np.zeros(len(material.sentences), bool)
    for body, pattern in enumerate(material.patterns):
        if pattern in decided and rounds.fixed[body] >= 0:
            seen[material.matched(body)] = True
    for body in np.argsort(-scores, kind="stable").tolist():
        rows, label = material.matched(body), proposed[body]
        if len(asked) >= count:
            break
        mixed = rounds.voted[body].max() < _LEAST_PRECISION
        if (
            mixed
            or label == material.null
            or material.patterns[body] in decided
            or seen[rows].mean() > _MOST_OVERLAP
        ):
            continue
        seen[rows] = True
        shown = corpus_rows[rounds.random.permutation(rows)[:_SHOWN]].tolist()
        others = [material.labels[other] for other in np.argsort(-rounds.voted[body]) if other != label]
        named = material.patterns[body], material.labels[label]
        asked.append(Question(*named, len(rows), shown, others[:_ALTERNATIVES], float(scores[body])))
    return asked


def _scores(rounds: Rounds) -> Floats:
    material, labels = rounds.material, rounds.proposed
    if rounds.settings.review_choice == "random":
        return rounds.random.random(len(labels))
    worth = np.log1p(material.support)  # an answer about a rare body changes few labels
    if rounds.settings.review_choice == "uncertainty":
        return np.asarray(worth * special.entr(rounds.generated).sum(1))

    bodies, sentences = material.contrasted
    compatible = np.eye(len(material.labels), dtype=bool)
    entailed, places = np.nonzero(material.label_links.kinds == ENTAIL)
    compatible[entailed, material.label_links.nodes[entailed, places]] = True
    in_generation = inconsistency.among_rules(bodies, labels, compatible | compatible.T)
    in_matching = [
        inconsistency.among_matches(bodies[body], sentences[rows], rounds.sentence_labels[rows] == label)
        for body, label in enumerate(labels)
        for rows in [material.matched(body)]
    ]
    return np.asarray(worth * in_generation * in_matching)
