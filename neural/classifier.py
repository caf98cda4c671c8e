"""The span classifier: a kernel over frozen vectors, joined by tuned layers and by self-training."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from relmark.neural.encoder import Encodings
from relmark.neural.examples import Examples
from relmark.neural.network import pooled
from relmark.neural.ridge import Floats, Ints, Link, Scaler, kernel, solve
from relmark.neural.tuning import TunedLayers

_PENALTY = 0.1
_LINEAR_PENALTY = 0.5
_UNLABELLED_WEIGHT = 0.2
_SELF_TRAINING_ROUNDS = 2
_SHARPENING = 2
_TUNED_SHARE = 0.6
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class KernelClassifier:
    """Scores estimate each label's probability, and `link` turns them into logits."""

    scaler: Scaler
    known: Floats
    coefficients: Floats
    shares: Floats
    link: Link

    @classmethod
    def fit(
        cls, spans: Floats, targets: Floats, groups: Ints, exclusive: bool
    ) -> tuple[KernelClassifier, Floats]:
        """The classifier, and each row's logits with its group held out."""
        scaler, shares = Scaler.fit(spans), targets.mean(0)
        known = scaler.apply(spans).astype(np.float16)
        coefficients, held_out = solve(kernel(known, known), targets - shares, groups, _PENALTY)
        link = Link.fit(held_out + shares, targets, exclusive)
        return cls(scaler, known, coefficients, shares, link), link.apply(held_out + shares)

    def scores(self, spans: Floats) -> Floats:
        return kernel(self.scaler.apply(spans), self.known) @ self.coefficients + self.shares


@dataclass(frozen=True)
class TunedClassifier:
    layers: TunedLayers
    scaler: Scaler
    weights: Floats


@dataclass(frozen=True)
class SpanClassifier:
    labels: list[str]
    frozen: KernelClassifier
    tuned: TunedClassifier | None

    def logits(self, encodings: Encodings, rows: Ints) -> Floats:
        scores = self.frozen.scores(pooled(encodings, rows))
        if self.tuned:
            spans = self.tuned.scaler.apply(self.tuned.layers.pooled(encodings, rows))
            scores = _blend(scores, spans @ self.tuned.weights + self.frozen.shares)
        return self.frozen.link.apply(scores)


def self_train(
    frozen: KernelClassifier,
    layers: TunedLayers,
    encodings: Encodings,
    examples: Examples,
    unlabelled: Ints,
    exclusive: bool,
) -> TunedClassifier:
    """A linear head on the tuned layers, which also learns from both classifiers' joint guesses."""
    spans = layers.pooled(encodings, np.concatenate([examples.rows, unlabelled]))
    scaler = Scaler.fit(spans)
    known, unknown = np.split(scaler.apply(spans), [len(examples.rows)])
    gram = known.T @ known + _LINEAR_PENALTY * np.eye(known.shape[1])
    evidence = known.T @ (examples.targets - frozen.shares)
    weights = linalg.solve(gram, evidence, assume_a="pos")
    if len(unlabelled):
        first_opinion = frozen.scores(pooled(encodings, unlabelled))
        factor = linalg.cho_factor(gram + _UNLABELLED_WEIGHT * (unknown.T @ unknown))
        for _ in range(_SELF_TRAINING_ROUNDS):
            logits = _SHARPENING * frozen.link.apply(_blend(first_opinion, unknown @ weights + frozen.shares))
            guesses = special.softmax(logits, 1) if exclusive else special.expit(logits)
            guessed = unknown.T @ (guesses - frozen.shares)
            weights = linalg.cho_solve(factor, evidence + _UNLABELLED_WEIGHT * guessed)
    return TunedClassifier(layers, scaler, weights)


def _blend(frozen: Floats, tuned: Floats) -> Floats:
    return (1 - _TUNED_SHARE) * frozen + _TUNED_SHARE * tuned
