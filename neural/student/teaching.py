"""Trains the span classifier: a teacher on the examples, then a student on the teacher's guesses too."""

from collections.abc import Sequence

import numpy as np

from relmark.knowledge.cache import Cache
from relmark.knowledge.text.records import Candidate
from relmark.neural.arrays import Floats, Ints
from relmark.neural.pretrained.bundle import Pretrained
from relmark.neural.pretrained.encoder import Encodings
from relmark.neural.scores import MOST_LABELS, probabilities
from relmark.neural.student.classifier import SpanClassifier
from relmark.neural.student.examples import MOST_ROWS, Examples, at_most
from relmark.neural.student.tuning import TunedLayers

_ROWS_TO_CALIBRATE = 600
_OPINION_WEIGHT = 0.6
_SHARPENING = 2
_GIVEN_SHARE = 0.2  # examples are repeated, so that the guesses do not drown them
_GUESSES_KEPT = 4000  # in the kernel classifiers, which a saved model holds row by row


def teach(
    candidates: Sequence[Candidate],
    encodings: Encodings,
    examples: Examples,
    groups: Ints,
    pretrained: Pretrained,
    cache: Cache,
    seed: int,
) -> tuple[SpanClassifier, Floats]:
    """The classifier, and logits for the examples from a frozen half that never saw their groups."""
    settings, exclusive, count = pretrained.settings, bool(pretrained.schema.exclusive), len(examples.rows)
    unlabelled = np.random.default_rng(seed).permutation(
        np.setdiff1d(np.arange(len(encodings)), examples.rows)
    )
    spared, unknown = unlabelled[:_ROWS_TO_CALIBRATE], np.sort(unlabelled[_ROWS_TO_CALIBRATE:])
    has_student = examples.given.any() and len(unknown) > count
    if not settings.distilled:
        unknown = at_most(_GUESSES_KEPT, unknown, np.random.default_rng(seed))

    def tuned(by: Pretrained, vectors: Encodings, lesson: Examples) -> TunedLayers | None:
        return TunedLayers.fit(by.encoder, by.settings.tuned_depth, vectors, lesson, exclusive, seed, cache)

    elder, read = pretrained, encodings  # the teacher's
    if has_student and settings.distilled:
        elder = Pretrained(settings.full_size(), pretrained.schema)
        read = elder.encoder.encode(candidates, cache)
    if not (len(spared) and (layers := tuned(elder, read, examples))):
        return SpanClassifier.fit(encodings, examples, groups, exclusive)
    frozen, held_out = SpanClassifier.fit(read, examples, groups, exclusive)
    earned = frozen.logits(read, spared)
    teacher = frozen.with_layers(layers, read, examples)
    if not has_student:
        return teacher.as_sure_as(earned, read, spared, exclusive, MOST_LABELS), held_out

    logits = teacher.as_sure_as(earned, read, spared, exclusive).logits(read, unknown)
    opinion = elder.second_opinion([candidates[row] for row in unknown], teacher.labels, logits, cache)
    guesses = probabilities(_SHARPENING * (logits + _OPINION_WEIGHT * opinion), exclusive)
    if settings.distilled:  # else the teacher's layers serve: tuning on the guesses would add nothing
        repeated = np.tile(np.arange(count), 1 + int(_GIVEN_SHARE * len(unknown) / count))
        layers = tuned(pretrained, encodings, examples.take(repeated).extended(unknown, guesses))
    if not layers:
        return SpanClassifier.fit(encodings, examples, groups, exclusive)
    room = int(np.clip(MOST_ROWS - count, 0, _GUESSES_KEPT))
    kept = at_most(room, np.arange(len(unknown)), np.random.default_rng(seed))
    student = frozen.with_layers(layers, encodings, examples.extended(unknown[kept], guesses[kept]))
    return student.as_sure_as(earned, encodings, spared, exclusive, MOST_LABELS), held_out
