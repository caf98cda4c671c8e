"""Learns from verdicts whether a proposed label is right.

Two labels are alike if their mentions' vectors are, and if the entailment model saw them alike. Half of
that likeness is shared between relations, so a relation with no verdicts still gains from the others'.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relmark.knowledge.cache import Cache
from relmark.knowledge.text.records import Candidate
from relmark.neural.arrays import Floats, Ints
from relmark.neural.pretrained.encoder import Encoder
from relmark.neural.pretrained.reader import Readings
from relmark.neural.scores import Pairs
from relmark.neural.student.network import pooled
from relmark.neural.student.ridge import Link, Scaler, kernel, soft_logit, solve

_PENALTY = 0.2
_SPAN_SHARE = 0.75
_ENTAILS_SCALE = 1 / 160
_ROWS_AT_ONCE = 2048
# With so many verdicts it counts for half. From a few, it would only say again, and less surely, what the
# network already weighs.
_HALF_TRUSTED = 200


class Claims(NamedTuple):
    """Labels to judge: span vectors, the entailment model's vectors and log-odds, and relation numbers."""

    spans: Floats
    readings: Floats
    entails: Floats
    relations: Ints

    @classmethod
    def of(
        cls, candidates: Sequence[Candidate], pairs: Pairs, read: Readings, encoder: Encoder, cache: Cache
    ) -> Claims:
        encodings = encoder.encode([candidates[row] for row in pairs.rows], cache)
        relations = np.array([zlib.crc32(name.encode()) for name in pairs.relations], np.int64)
        return cls(pooled(encodings, np.arange(len(encodings))), read.vectors, read.entails, relations)

    def take(self, rows: Ints | slice) -> Claims:
        return Claims(self.spans[rows], self.readings[rows], self.entails[rows], self.relations[rows])


@dataclass(frozen=True)
class Verifier:
    known: Claims
    span_scaler: Scaler
    reading_scaler: Scaler
    coefficients: Floats
    share_right: float
    link: Link

    @classmethod
    def fit(cls, claims: Claims, correct: Floats, groups: Ints) -> tuple[Verifier, Floats]:
        """The verifier, and the log-odds of each claim with its group held out."""
        scalers = Scaler.fit(claims.spans), Scaler.fit(claims.readings[:, None])
        known, share = _scaled(claims, *scalers), float(correct.mean())
        coefficients, held_out = solve(_likeness(known, known), correct - share, groups, _PENALTY)
        scores = soft_logit(held_out + share)
        link = Link.fit(scores, correct, exclusive=False).scaled(
            len(correct) / (len(correct) + _HALF_TRUSTED)
        )
        return cls(known, *scalers, coefficients, share, link), link.apply(scores)

    def log_odds(self, claims: Claims) -> Floats:
        scores = np.empty(len(claims.relations))
        for start in range(0, len(scores), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            scaled = _scaled(claims.take(part), self.span_scaler, self.reading_scaler)
            scores[part] = _likeness(scaled, self.known) @ self.coefficients
        return self.link.apply(soft_logit(scores + self.share_right))


def _scaled(claims: Claims, spans: Scaler, readings: Scaler) -> Claims:
    return claims._replace(spans=spans.apply(claims.spans), readings=readings.apply(claims.readings[:, None]))


def _likeness(left: Claims, right: Claims) -> Floats:
    alike = _SPAN_SHARE * kernel(left.spans, right.spans)
    alike += (1 - _SPAN_SHARE) * kernel(left.readings, right.readings)
    alike *= (1 + (left.relations[:, None] == right.relations)) / 2
    return alike + _ENTAILS_SCALE * np.outer(left.entails.astype(np.float64), right.entails)
