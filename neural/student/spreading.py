"""Makes a fair training set out of rule matches.

A rule's matches all look alike, some are wrong, and none shows what the null label looks like. So a
classifier fitted on them guesses at other sentences, entailment checks its guesses, and it is fitted again.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from relmark.knowledge.cache import Cache
from relmark.knowledge.text.records import Candidate
from relmark.neural.pretrained.bundle import Pretrained
from relmark.neural.pretrained.encoder import Encodings
from relmark.neural.scores import LIMIT, among_best, chosen
from relmark.neural.student.classifier import KernelClassifier
from relmark.neural.student.examples import Examples, at_most
from relmark.neural.student.network import pooled
from relmark.neural.student.ridge import Scaler, kernel, solve

_GUESSED_ROWS = 1500
_ASKED = 4
_ROUNDS = 3
_PENALTY = 0.5
_SCORE_WEIGHT, _ENTAILMENT_WEIGHT, _MATCH_WEIGHT = 8, 0.6, 1
_BALANCE = 0.5  # how many matches a relation has says more about its rules than about the corpus
_SHARPENING = 2
_LEAST_ENTAILED, _UNLIKE_SHARE = 0.35, 0.2
_NULL_ODDS = 1.5  # what a relation must beat: of several hypotheses, one is often mildly entailed by chance


def spread(
    examples: Examples,
    candidates: Sequence[Candidate],
    encodings: Encodings,
    pretrained: Pretrained,
    cache: Cache,
    random: np.random.Generator,
) -> Examples:
    """The examples with more rows guessed, and the matches' labels checked. A person's labels stay."""
    null, count = pretrained.schema.null, len(examples.rows)
    labels = [label for label in examples.labels if label != null]
    others = at_most(_GUESSED_ROWS, np.setdiff1d(np.arange(len(candidates)), examples.rows), random)
    if not (labels and len(others) and null):
        return examples
    rows = np.concatenate([examples.rows, others])
    spans = pooled(encodings, rows)
    matched = np.zeros((len(rows), len(labels) + 1))  # the last column is the null label's
    matched[:count, [labels.index(label) if label != null else -1 for label in examples.labels]] = (
        examples.targets
    )
    first, held_out = KernelClassifier.fit(spans[:count], matched[:count], examples.rows)
    scores = np.vstack([held_out, first.scores(spans[count:])])

    odds = np.full(scores.shape, -LIMIT)
    if pretrained.settings.entailment:
        asked = among_best(scores[:, :-1], _ASKED)
        pairs = chosen(asked, labels)
        odds[:, :-1][asked] = pretrained.stated([candidates[row] for row in rows], pairs, 1, cache).entails
    # A relation with a name such as "type B" has a hypothesis that not even its own matches entail. Then
    # only being like none of the matches can speak for the null label.
    opaque = ((odds > 0) * matched).sum(0) < _LEAST_ENTAILED * matched.sum(0)
    likeness = kernel(first.scaler.apply(spans), first.known).max(1)
    alike = likeness > np.quantile(likeness[count:], _UNLIKE_SHARE)
    favoured = alike[:, None] & among_best(scores, 1)
    odds[:, opaque] = np.where(favoured, _NULL_ODDS + 1, -LIMIT)[:, opaque]
    odds = odds.clip(-LIMIT, LIMIT)
    odds[:, -1] = _NULL_ODDS
    unexplained = (odds.argmax(1) == len(labels)) & ~matched[:, :-1].any(1)
    scores[unexplained] = np.eye(len(labels) + 1)[-1]

    known = Scaler.fit(spans).apply(spans)
    gram, guesses = kernel(known, known), matched[:count]
    for remaining in range(_ROUNDS, -1, -1):
        shares = np.append(guesses.mean(0)[:-1], 1 / len(labels))
        logits = _SCORE_WEIGHT * scores + _ENTAILMENT_WEIGHT * odds + _MATCH_WEIGHT * matched
        guesses = special.softmax(_SHARPENING * (logits - _BALANCE * np.log(shares + 0.01)), 1)
        guesses[:count][examples.given] = matched[:count][examples.given]
        if remaining:
            scores = solve(gram, guesses - guesses.mean(0), rows, _PENALTY)[1] + guesses.mean(0)
    names = [*labels, null]
    guessed = {int(row): [names[best]] for row, best in zip(rows, guesses.argmax(1), strict=True)}
    given = examples.take(np.flatnonzero(examples.given))
    return given.joined(guessed, bool(pretrained.schema.exclusive))
