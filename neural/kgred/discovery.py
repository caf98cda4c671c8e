"""Runs discovery from start to finish, and scores new text with what it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from relmark.knowledge.progress import report
from relmark.knowledge.text.patterns import PatternIndex
from relmark.knowledge.text.records import Candidate
from relmark.neural.arrays import Floats, Ints
from relmark.neural.kgred.graph import ENTAIL
from relmark.neural.kgred.matcher import Matcher
from relmark.neural.kgred.material import Material
from relmark.neural.kgred.review import questions
from relmark.neural.kgred.rounds import UNKNOWN, Rounds
from relmark.neural.pretrained.encoder import Encodings
from relmark.neural.settings import NeuralSettings
from relmark.neural.student.examples import Examples
from relmark.neural.student.ridge import Link
from relmark.neural.values import Decision, DiscoveredRule, Edge, Findings, Reviewer, Supervision

_FOLDS, _FOLD_ROUNDS = 4, 2
_NEIGHBOURS_NAMED = 3
_UNCALIBRATED = Link(0.5, 0.0)


class Vote(NamedTuple):
    pattern: str
    label: int
    precision: float


@dataclass(frozen=True)
class Discovery:
    """The rules that the rounds arrived at, and the matcher that carries them to like sentences."""

    labels: list[str]
    votes: list[Vote]
    matcher: Matcher | None
    link: Link = _UNCALIBRATED

    @classmethod
    def of(cls, rounds: Rounds) -> Discovery:
        material, precisions = rounds.material, rounds.precision(rounds.held)
        votes = [
            Vote(pattern, int(label), float(precision))
            for pattern, label, precision in zip(material.patterns, rounds.held, precisions, strict=True)
            if label not in (UNKNOWN, material.null)
        ]
        return cls(material.labels, votes, rounds.matcher() if rounds.settings.matcher else None)

    def literal(self, candidates: Sequence[Candidate]) -> Floats:
        """Candidates by labels: the log-odds of the most precise rule that matches, or else 0."""
        index, best = PatternIndex.of(candidates), np.full((len(candidates), len(self.labels)), 0.5)
        for pattern, label, precision in self.votes:
            rows = index.find(pattern)
            best[rows, label] = np.maximum(best[rows, label], precision)
        return np.asarray(special.logit(best))

    def soft(self, encodings: Encodings, rows: Ints) -> Floats:
        """Rows by labels: the log of each label's share of the soft vote."""
        if self.matcher is None:
            return np.zeros((len(rows), len(self.labels)))
        totals = self.matcher.ballots(encodings, rows).totals
        return np.asarray(np.log(totals / totals.sum(1, keepdims=True)))


@dataclass(frozen=True)
class Search:
    """One corpus and its supervision. `corpus_rows` says which of the caller's rows each sentence is."""

    candidates: Sequence[Candidate]
    corpus_rows: Ints
    material: Material
    examples: Examples
    supervision: Supervision
    settings: NeuralSettings
    random: np.random.Generator

    def run(self, reviewer: Reviewer | None, corpus: PatternIndex) -> tuple[Discovery, Findings]:
        rounds, total = self._start(np.ones(len(self.examples.rows), bool)), max(1, self.settings.rounds)
        decided = {pattern for pattern, _ in (*self.supervision.seeds, *self.supervision.decisions)}
        decisions: list[Decision] = []
        for done in range(total):
            rounds.advance()
            if reviewer:
                share = -((len(decisions) - self.settings.review_budget) // (total - done))
                for question in questions(rounds, decided, share, self.corpus_rows):
                    shown = [self.candidates[row] for row in self.corpus_rows.searchsorted(question.rows)]
                    decisions.append(Decision(question.pattern, question.relation, reviewer(question, shown)))
                    decided.add(question.pattern)
                    self._apply(rounds, decisions[-1])
            report("Discovering rules", done + 1, total)
        rules = sorted(self._rules(rounds, corpus), key=lambda rule: (rule.relation, -rule.support))
        waiting = questions(rounds, decided, self.settings.review_budget, self.corpus_rows)
        return Discovery.of(rounds), Findings(rules, self._graph(rounds), waiting, decisions)

    def held_out(self, groups: Ints) -> tuple[Floats, Floats]:
        """Each given example's literal votes and soft votes, from a short run that never saw its group."""
        examples = self.examples
        numbers = np.unique(groups, return_inverse=True)[1]
        folds = self.random.permutation(numbers.max() + 1)[numbers] % _FOLDS
        literal, soft = np.zeros((2, *examples.targets.shape))
        for fold in range(_FOLDS):
            out = (folds == fold) & examples.given
            if out.any() and (folds != fold).any():
                rounds = self._start(folds != fold)
                for _ in range(_FOLD_ROUNDS):
                    rounds.advance()
                found, rows = Discovery.of(rounds), examples.rows[out]
                literal[out] = found.literal([self.candidates[row] for row in rows])
                soft[out] = found.soft(self.material.encodings, rows)
            report("Checking rules on held-out labels", fold + 1, _FOLDS)
        return literal, soft

    def _start(self, seen: np.ndarray) -> Rounds:
        places, labels = np.nonzero(self.examples.targets[seen])
        rounds = Rounds(self.material, self.examples.rows[seen][places], labels, self.settings, self.random)
        for (pattern, relation), answer in self.supervision.decisions.items():
            self._apply(rounds, Decision(pattern, relation, answer))
        return rounds

    def _apply(self, rounds: Rounds, decision: Decision) -> None:
        """An answer that names a relation with no examples can only count as a rejection."""
        labels, patterns = self.material.labels, self.material.patterns
        if decision.pattern in patterns:
            proposed, answer = (labels.index(name) if name in labels else None for name in decision[1:])
            rounds.decide(patterns.index(decision.pattern), proposed, answer)

    def _rules(self, rounds: Rounds, corpus: PatternIndex) -> Iterator[DiscoveredRule]:
        material, vectors, precisions = self.material, rounds.vectors, rounds.precision(rounds.held)
        for body, label in enumerate(rounds.held):
            if label in (UNKNOWN, material.null):
                continue
            kin = np.flatnonzero(rounds.held == label)
            entailing = material.links.nodes[body][material.links.kinds[body] == ENTAIL]
            kin = kin[np.argsort(-(vectors[kin] @ vectors[body]) - 2 * np.isin(kin, entailing))]
            neighbours = [material.patterns[other] for other in kin[kin != body][:_NEIGHBOURS_NAMED]]
            rows, pattern = material.matched(body), material.patterns[body]
            example = int(self.corpus_rows[rows[(rounds.sentence_labels[rows] == label).argmax()]])
            named = pattern, material.labels[label], len(corpus.find(pattern))
            yield DiscoveredRule(
                *named, float(precisions[body]), example, neighbours, bool(rounds.fixed[body] == label)
            )

    def _graph(self, rounds: Rounds) -> list[Edge]:
        material = self.material
        held = {
            pattern: label
            for pattern, label in zip(material.patterns, rounds.held, strict=True)
            if label != UNKNOWN
        }
        return [
            *(Edge(pattern, "belong-to", material.labels[label]) for pattern, label in held.items()),
            *(
                edge
                for edge in material.links.edges(material.patterns)
                if {edge.source, edge.target} <= held.keys()
            ),
            *material.label_links.edges(material.labels),
        ]
