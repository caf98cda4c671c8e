"""The neural layer as the pipeline sees it: fit it, ask it for facts, store it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.progress import report
from relmark.knowledge.schema import Schema
from relmark.knowledge.text.records import Candidate
from relmark.neural import scores as tables
from relmark.neural.arrays import Floats, Ints
from relmark.neural.fitting import HeldOut, Training
from relmark.neural.kgred.discovery import Discovery
from relmark.neural.pretrained.both import Pretrained
from relmark.neural.scores import Facts, Pairs
from relmark.neural.settings import NeuralSettings
from relmark.neural.storage import flatten, rebuild
from relmark.neural.student.classifier import SpanClassifier
from relmark.neural.student.verifier import Verifier
from relmark.neural.values import DiscoveredRule, Edge, Findings, Question, Reviewer, Supervision

FORMAT = 1
_ROWS_AT_ONCE = 4096

Proposals = tuple[NDArray[np.integer[Any]], Sequence[str]] | None
"""The rows and relations that a knowledge base proposes; None if there is no knowledge base."""


@dataclass
class NeuralLayer:
    """Gives facts for the predicates in `PREDICATES`, each a table of cand, rel and value."""

    settings: NeuralSettings
    schema: Schema
    classifier: SpanClassifier | None = None
    verifier: Verifier | None = None
    discovery: Discovery | None = None
    findings: Findings = field(default_factory=Findings)

    @classmethod
    def fit(
        cls,
        candidates: Sequence[Candidate],
        schema: Schema,
        supervision: Supervision,
        proposals: Proposals,
        settings: NeuralSettings,
        cache: Cache,
        seed: int,
        reviewer: Reviewer | None = None,
        *,
        only_labelled: bool = False,
    ) -> tuple[NeuralLayer, Facts]:
        """The layer, and the candidates' facts, which for a labelled row owe nothing to its own label.

        With a knowledge base and no labels nothing is fitted. `only_labelled` leaves out the facts of the
        other rows, which learning weights has no use for.
        """
        layer = cls(settings, schema)
        training = Training(candidates, supervision, layer._pretrained, cache, seed)
        if settings.discovery and (proposals is None or training.given):
            layer.discovery, layer.findings = training.discovery(reviewer)
        if settings.classifier and (proposals is None or supervision.examples):
            layer.classifier = training.classifier(layer.findings.decisions)
        if proposals is not None:
            layer.verifier = training.verifier() if settings.classifier else None
            judged = [(row, relation) for row, relation, _ in supervision.verdicts]
            proposals = Pairs.of([*Pairs(np.asarray(proposals[0]), proposals[1]).listed(), *judged])
        labelled = sorted({row for row, *_ in (*supervision.examples, *supervision.verdicts)})
        rows = np.array(labelled, np.int64) if only_labelled else np.arange(len(candidates))
        return layer, layer._facts(candidates, rows, proposals, cache, training.held_out)

    def facts(self, candidates: Sequence[Candidate], proposals: Proposals, cache: Cache) -> Facts:
        """Facts about the proposals or, with no knowledge base, about each candidate's likeliest labels."""
        return self._facts(candidates, np.arange(len(candidates)), proposals, cache, HeldOut())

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
        """JSON and named arrays. `Findings.from_state` reads the former with no torch."""
        arrays: dict[str, np.ndarray] = {}
        return {"format": FORMAT, **flatten(self, "layer", arrays)}, arrays

    @classmethod
    def from_state(cls, stored: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> NeuralLayer:
        hint = "Train the model again."
        if stored.get("format") != FORMAT:
            raise InputError(f"the neural layer has format {stored.get('format')}, not {FORMAT}", hint=hint)
        try:
            layer: NeuralLayer = rebuild(cls, stored, arrays)
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"the saved neural layer is damaged: {error!r}", hint=hint) from None
        return layer

    @cached_property
    def _pretrained(self) -> Pretrained:
        return Pretrained(self.settings, self.schema)

    def _facts(
        self,
        candidates: Sequence[Candidate],
        rows: Ints,
        proposals: Proposals,
        cache: Cache,
        held_out: HeldOut,
    ) -> Facts:
        proposed: dict[int, set[str]] = defaultdict(set)
        if proposals is not None:
            for row, relation in Pairs(np.asarray(proposals[0]), proposals[1]).listed():
                if relation != self.schema.null:
                    proposed[row].add(relation)
            rows = rows[np.isin(rows, list(proposed))]
        found = defaultdict(list)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            batch = [candidates[row] for row in part]
            scores = self._scores(batch, part, cache, held_out)
            if proposals is None:
                facts = self._open_facts(batch, scores, cache)
            else:
                pairs = Pairs.of(
                    [(place, name) for place, row in enumerate(part) for name in sorted(proposed[row])]
                )
                verified = [
                    held_out.verdicts.get((part[place], name), np.nan) for place, name in pairs.listed()
                ]
                facts = self._proposal_facts(batch, scores, pairs, np.array(verified), cache)
            for predicate, table in facts:
                found[predicate].append(tables.renumbered(table, part))
            report("Scoring candidates", start + len(part), len(rows))
        return {predicate: pa.concat_tables(parts) for predicate, parts in found.items()}

    def _scores(
        self, batch: list[Candidate], rows: Ints, cache: Cache, held_out: HeldOut
    ) -> dict[str, tuple[list[str], Floats]]:
        """For each predicate, its labels and their scores for every candidate."""
        scores, places = {}, np.arange(len(batch))
        if self.classifier or self.discovery:
            encodings = self._pretrained.encoder.encode(batch, cache)
        if self.classifier:
            scores["Classifier"] = self.classifier.labels, self.classifier.logits(encodings, places)
        if found := self.discovery:
            scores["Discovered"] = found.labels, found.literal(batch)
            if found.matcher:
                scores["Matcher"] = found.labels, found.link.apply(found.soft(encodings, places))
        for predicate, (_, values) in scores.items():
            unseen = held_out.scores.get(predicate, {})
            for place in np.flatnonzero(np.isin(rows, list(unseen))):
                values[place] = unseen[rows[place]]
        return scores

    def _open_facts(
        self, batch: list[Candidate], scores: dict[str, tuple[list[str], Floats]], cache: Cache
    ) -> Iterator[tuple[str, pa.Table]]:
        exclusive = bool(self.schema.exclusive)
        for predicate, (labels, values) in scores.items():
            if predicate == "Discovered":
                yield predicate, tables.table(tables.chosen(values > 0, labels), values[values > 0])
            else:
                yield predicate, tables.plausible(values, labels, exclusive)
        if first := scores.get("Classifier") or scores.get("Matcher"):
            odds = self._pretrained.second_opinion(batch, *first, cache)
            if self.settings.entailment:
                yield "Entails", tables.table(tables.chosen(odds != 0, first[0]), odds[odds != 0])

    def _proposal_facts(
        self,
        batch: list[Candidate],
        scores: dict[str, tuple[list[str], Floats]],
        pairs: Pairs,
        held_out: Floats,
        cache: Cache,
    ) -> Iterator[tuple[str, pa.Table]]:
        """`held_out` is the verifier's score for each pair that it learned from, and NaN for the rest."""
        for predicate, (labels, values) in scores.items():
            odds = (
                values if predicate == "Discovered" else tables.log_odds(values, bool(self.schema.exclusive))
            )
            yield predicate, tables.of_proposals(odds, labels, pairs)
        judged = self._pretrained.proposed(batch, pairs, cache)
        if self.settings.entailment:
            yield "Entails", tables.table(pairs, judged.entails)
        if self.verifier:
            odds = self.verifier.log_odds(self._pretrained.claims(batch, pairs, judged, cache))
            yield "Verifier", tables.table(pairs, np.where(np.isnan(held_out), odds, held_out))
