"""Keeping one-sided labels from teaching that everything is right, or that everything is wrong.

People record the mistakes that they notice, and give examples of what they want. Neither says how common
such labels are. So unjudged candidates join the learning as anchors, each held near the probabilities that
the written weights give it, and the labels teach only what sets them apart.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from relmark.knowledge.evidence.shard import Shard
from relmark.labelling.problem import Problem
from relmark.training.lesson import Lesson

_MOST_ANCHORS = 500
# The anchors together count as this many observations, for each example and for each verdict of the surplus.
_PER_EXAMPLE, _PER_VERDICT = 5, 100


def anchors(lesson: Lesson) -> tuple[Shard, NDArray[np.float64]]:
    """The candidates to hold, and how many observations each counts as."""
    held, weights = lesson.judged.take(np.empty(0, np.int64)), np.empty(0)
    examples = lesson.judgements.examples
    if lesson.plan.examples and not lesson.typical:
        # An example read backwards has all its plain evidence, so it is an anchor even with no corpus.
        stating = [j.record for j in examples if j.record and j.true][:_MOST_ANCHORS]
        backwards = held.knowledge.shard([replace(r, head=r.tail, tail=r.head, fields={}) for r in stating])
        held = lesson.compared.take(lesson.typicality.unlike[:_MOST_ANCHORS]) + backwards.without(
            lesson.judged
        )
        weights = np.full(len(held), max(1, _PER_EXAMPLE * len(examples) / max(1, len(held))))
    if lesson.plan.surplus:
        others = lesson.compared
        if not lesson.plan.taught:
            labels = Problem(others, lesson.rulebook, lesson.plan, lesson.sources).labels
            others = others.take(np.unique(labels["cand"]).astype(np.int64))
        others = others.take(np.arange(min(len(others), _MOST_ANCHORS)))
        each = _PER_VERDICT * lesson.plan.surplus / max(1, len(others))
        held, weights = held + others, np.append(weights, np.full(len(others), each))
    return held, weights
