"""The neural layer as the pipeline sees it: fit it, ask it for facts, store it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.patterns import PatternIndex
from relmark.knowledge.records import Candidate
from relmark.knowledge.schema import Relation, Schema
from relmark.neural import facts as tables
from relmark.neural.classifier import KernelClassifier, SpanClassifier, self_train
from relmark.neural.encoder import Encoder
from relmark.neural.entailment import Entailment
from relmark.neural.examples import MOST_ROWS, Examples, at_most, entity_pairs, given_labels, matched_labels
from relmark.neural.facts import Facts, Pairs
from relmark.neural.network import pooled
from relmark.neural.ridge import Floats, Ints
from relmark.neural.settings import NeuralSettings
from relmark.neural.storage import flatten, rebuild
from relmark.neural.tuning import TunedLayers
from relmark.neural.values import DiscoveredRule, Edge, Findings, Question, Reviewer, Supervision
from relmark.neural.verifier import Claims, Verifier

FORMAT = 1
Proposals = tuple[Ints, Sequence[str]]


@dataclass
class NeuralLayer:
    settings: NeuralSettings
    schema: Schema
    classifier: SpanClassifier | None = None
    verifier: Verifier | None = None
    findings: Findings = field(default_factory=Findings)

    @classmethod
    def fit(cls, candidates, schema, supervision, proposals, settings, cache, seed, reviewer=None):
        layer, random = cls(settings, schema), np.random.default_rng(seed)
        groups = entity_pairs(candidates) if supervision.groups is None else np.asarray(supervision.groups)
        exclusive = bool(schema.exclusive)
        held = {}
        if settings.classifier and (supervision.examples or proposals is None):
            given = given_labels(supervision, schema)
            matched = matched_labels(supervision, PatternIndex.of(candidates), random)
            examples = Examples.of(matched | given, set(given), exclusive)
            if len(examples.labels) > 1:
                encodings = layer._encoder.encode(candidates, cache)
                frozen, logits = KernelClassifier.fit(
                    pooled(encodings, examples.rows), examples.targets, groups[examples.rows], exclusive
                )
                layers = TunedLayers.fit(
                    layer._encoder,
                    settings.tuned_depth,
                    encodings,
                    examples.rows,
                    examples.targets,
                    exclusive,
                    seed,
                    cache,
                )
                rest = at_most(
                    settings.sample, np.setdiff1d(np.arange(len(candidates)), examples.rows), random
                )
                layer.classifier = SpanClassifier(
                    examples.labels,
                    frozen,
                    layers and self_train(frozen, layers, encodings, examples, rest, exclusive),
                )
                held["Classifier"] = examples.rows, logits
        if proposals is not None:
            judged = [(row, relation) for row, relation, _ in supervision.verdicts]
            if settings.classifier and len({v[2] for v in supervision.verdicts}) == 2:
                pairs = Pairs.of(judged)
                layer.verifier, odds = Verifier.fit(
                    layer._claims(candidates, pairs, cache),
                    np.array([v[2] for v in supervision.verdicts], float),
                    groups[pairs.rows],
                )
                held["Verifier"] = dict(zip(judged, odds))
            proposals = Pairs.of(sorted({*Pairs(*proposals).listed(), *judged}))
        return layer, layer._facts(candidates, proposals, cache, held)

    def facts(self, candidates, proposals, cache):
        return self._facts(candidates, proposals, cache, {})

    def _facts(self, candidates, proposals, cache, held):
        found, exclusive = {}, bool(self.schema.exclusive)
        if not candidates:
            return found
        pairs = None if proposals is None else Pairs(np.asarray(proposals[0]), proposals[1])
        if self.classifier:
            logits = self.classifier.logits(
                self._encoder.encode(candidates, cache), np.arange(len(candidates))
            )
            if "Classifier" in held:
                logits[held["Classifier"][0]] = held["Classifier"][1]
            labels = self.classifier.labels
            found["Classifier"] = (
                tables.plausible(logits, labels, exclusive)
                if pairs is None
                else tables.proposed(logits, labels, exclusive, pairs)
            )
        if pairs is not None and len(pairs.rows):
            if self.settings.entailment:
                found["Entails"] = tables.table(pairs, self._stated(candidates, pairs, cache).entails)
            if self.verifier:
                odds = self.verifier.log_odds(self._claims(candidates, pairs, cache))
                known = held.get("Verifier", {})
                found["Verifier"] = tables.table(
                    pairs, np.array([known.get(p, o) for p, o in zip(pairs.listed(), odds)])
                )
        return found

    def _stated(self, candidates, pairs, cache):
        claims = [
            (candidates[row], self.schema.relations.get(name) or Relation(name))
            for row, name in pairs.listed()
        ]
        return self._entailment.stated(claims, self.settings.hypotheses, cache)

    def _claims(self, candidates, pairs, cache):
        import zlib

        judged = self._stated(candidates, pairs, cache)
        encodings = self._encoder.encode([candidates[row] for row in pairs.rows], cache)
        return Claims(
            pooled(encodings, np.arange(len(encodings))),
            judged.vectors,
            judged.entails,
            np.array([zlib.crc32(n.encode()) for n in pairs.relations]),
        )

    @property
    def rules(self) -> list[DiscoveredRule]:
        return self.findings.rules

    @property
    def graph(self) -> list[Edge]:
        return self.findings.graph

    @property
    def questions(self) -> list[Question]:
        return self.findings.questions

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays: dict[str, np.ndarray] = {}
        return {"format": FORMAT, **flatten(self, "layer", arrays)}, arrays

    @classmethod
    def from_state(cls, stored: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> NeuralLayer:
        layer: NeuralLayer = rebuild(cls, stored, arrays)
        return layer

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.settings.encoder, self.settings.frozen_depth, self.settings.precision)

    @cached_property
    def _entailment(self) -> Entailment:
        return Entailment(self.settings.entailment_model, self.settings.precision)
