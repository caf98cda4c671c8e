"""The span classifier: the mean of two kernel classifiers, over frozen vectors and over tuned ones."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from relmark.neural.encoder import Encodings
from relmark.neural.examples import Examples
from relmark.neural.facts import probabilities
from relmark.neural.network import pooled
from relmark.neural.ridge import Floats, Ints, Link, Scaler, kernel, soft_logit, solve
from relmark.neural.tuning import TunedLayers

_PENALTY, _GUESS_PENALTY = 0.1, 0.5
_TUNED_SHARE = 0.6
_SELF_DOUBT = 0.55  # guessed labels agree with each other far better than with the truth


@dataclass(frozen=True)
class KernelClassifier:
    """Its scores estimate each label's probability."""

    scaler: Scaler
    known: Floats
    coefficients: Floats
    shares: Floats

    @classmethod
    def fit(
        cls, spans: Floats, targets: Floats, groups: Ints, penalty: float | Floats = _PENALTY
    ) -> tuple[KernelClassifier, Floats]:
        """The classifier, and each row's scores with its group held out."""
        scaler, shares = Scaler.fit(spans), targets.mean(0)
        known = scaler.apply(spans).astype(np.float16)
        coefficients, held_out = solve(kernel(known, known), targets - shares, groups, penalty)
        return cls(scaler, known, coefficients, shares), held_out + shares

    def scores(self, spans: Floats) -> Floats:
        return kernel(self.scaler.apply(spans), self.known) @ self.coefficients + self.shares


@dataclass(frozen=True)
class SpanClassifier:
    labels: list[str]
    link: Link
    frozen: KernelClassifier
    layers: TunedLayers | None = None
    tuned: KernelClassifier | None = None

    @classmethod
    def fit(
        cls,
        encodings: Encodings,
        examples: Examples,
        groups: Ints,
        exclusive: bool,
    ) -> tuple[SpanClassifier, Floats]:
        """The frozen half alone, and its held-out logits for the examples."""
        frozen, held_out = KernelClassifier.fit(pooled(encodings, examples.rows), examples.targets, groups)
        held_out = soft_logit(held_out)
        link = Link.fit(held_out, examples.targets, exclusive)
        if not examples.given.any():
            link = link.scaled(_SELF_DOUBT)
        return cls(examples.labels, link, frozen), link.apply(held_out)

    def with_layers(
        self,
        layers: TunedLayers,
        encodings: Encodings,
        examples: Examples,
        unlabelled: Ints,
        exclusive: bool,
    ) -> SpanClassifier:
        """Both halves, fitted on examples that may now include guesses.

        The tuned layers have seen every example, so none is held out to calibrate on. The whole is scaled
        to be as sure, on `unlabelled`, as the frozen half has earned the right to be.
        """
        guessed = np.arange(len(examples.rows)) >= len(self.frozen.known)
        penalties = np.where(guessed, _GUESS_PENALTY, _PENALTY)
        frozen, tuned = (
            KernelClassifier.fit(spans, examples.targets, examples.rows, penalties)[0]
            for spans in (pooled(encodings, examples.rows), layers.pooled(encodings, examples.rows))
        )
        whole = replace(self, frozen=frozen, layers=layers, tuned=tuned)

        def sureness(logits: Floats) -> float:
            chances = probabilities(logits, exclusive)
            return float((chances.max(1) if exclusive else np.abs(chances - 0.5)).mean())

        earned, logits = sureness(self.logits(encodings, unlabelled)), whole.logits(encodings, unlabelled)
        scale = optimize.minimize_scalar(lambda s: abs(sureness(s * logits) - earned), bounds=(0.3, 2)).x
        return replace(whole, link=self.link.scaled(float(scale)))

    def logits(self, encodings: Encodings, rows: Ints) -> Floats:
        scores = self.frozen.scores(pooled(encodings, rows))
        if self.layers and self.tuned:
            scores += _TUNED_SHARE * (self.tuned.scores(self.layers.pooled(encodings, rows)) - scores)
        return self.link.apply(soft_logit(scores))
