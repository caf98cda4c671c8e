"""A shard as a Markov logic problem: the labels worth weighing, and the evidence for them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import expit, logit

from relmark import engine
from relmark.engine.logic.program import Rule
from relmark.job.formulas import body_of, predicates_in
from relmark.job.judgements import Judgements
from relmark.job.plan import Plan
from relmark.job.rule_files import LABEL
from relmark.job.rulebook import Rulebook
from relmark.knowledge.evidence.built_in import built_in_sources
from relmark.knowledge.evidence.gathering import gather
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.evidence.source import EvidenceSource
from relmark.labelling.cascade import (
    CHECKED,
    DOUBT,
    DOUBT_OF_A_MATCH,
    LIKELY_REACH,
    Checking,
    Rereading,
    Reversing,
    Shortlisting,
)
from relmark.labelling.neural_source import NeuralSource, StoredLayer
from relmark.labelling.student_source import StudentSource
from relmark.neural.scores import SHORTLIST
from relmark.neural.settings import PREDICATES as NEURAL

type Rows = NDArray[np.int64]
type Facts = dict[str, pa.Table]


@dataclass
class Problem:
    """Labels are proposed as the plan says, and then weighed alike. Every other label is false.

    Inside, a label is one number: its candidate times the number of relations, plus its relation.

    Attributes:
        sources: those besides the built-in ones.
        forced: relations to weigh even where nothing proposes them.
        threshold: if given, the reader may be spared the labels that it could not carry across this.
        learning: if so, an example's label is not proposed merely for being true. That would teach that
            labels with no evidence are right.
        with_null: whether the null label is among the rivals.
    """

    shard: Shard
    rulebook: Rulebook
    plan: Plan
    sources: Sequence[EvidenceSource] = ()
    judgements: Judgements = field(default_factory=Judgements)
    memos: dict[str, Any] = field(default_factory=dict)
    forced: Sequence[str] = ()
    threshold: float | None = None
    learning: bool = False
    with_null: bool = True

    def under(self, rulebook: Rulebook) -> Problem:
        """The same labels and scores, weighed by other rules."""
        other = replace(self, rulebook=rulebook, memos={})
        other._proposed = self._proposed
        return other

    @cached_property
    def relations(self) -> list[str]:
        schema = self.shard.knowledge.schema
        return [*schema.relations, *([schema.null] if schema.exclusive and schema.null else [])]

    @property
    def codes(self) -> Rows:
        """The proposed labels, in order of candidate."""
        return self._proposed[0]

    @cached_property
    def facts(self) -> Facts:
        return self._plain | self._proposed[1]

    @cached_property
    def in_kb(self) -> Rows:
        return _union(self._codes(self._gather({"InKB"})["InKB"]))

    @cached_property
    def clashing(self) -> Rows:
        """The labels whose types do not fit."""
        return _union(*map(self._codes, self._gather({"TypesClash", "WrongKind"}).values()))

    @cached_property
    def is_real(self) -> NDArray[np.bool_]:
        """Which of the labels are not the null label."""
        return self._are_real(self.codes)

    @cached_property
    def labels(self) -> pa.Table:
        """The proposed labels as (cand, rel). An unchanged table is one object, for the engine's memo."""
        kept = self.memos.get("labels")
        if not (kept and kept[0] == self.relations and np.array_equal(kept[1], self.codes)):
            kept = self.memos["labels"] = self.relations, self.codes, self.table_of(self.codes)
        return kept[2]

    @cached_property
    def known(self) -> tuple[Rows, NDArray[np.bool_]]:
        """The rows of `labels` that people have settled, and how."""
        values: dict[int, bool] = {}
        width, schema = len(self.relations), self.shard.knowledge.schema
        for row, judgement in self.judgements.on(self.shard):
            true = judgement.true[:1] if schema.exclusive else judgement.true
            settles_all = judgement.complete or (schema.exclusive and true)
            start, end = np.searchsorted(self.codes, [row * width, (row + 1) * width]).tolist()
            for position, code in enumerate(self.codes[start:end].tolist(), start):
                relation = self.relations[code % width]
                if settles_all or relation in judgement.values:
                    values[position] = relation in true if true else relation == schema.null
        return np.fromiter(values, np.int64), np.fromiter(values.values(), np.bool_)

    def ground(self, settled: bool = False) -> engine.Network:
        """With `settled`, what people have said is evidence."""
        facts = dict(self.facts)
        if settled:
            rows, values = self.known
            facts[LABEL] = self.labels.take(rows).append_column("value", pa.array(values))
        return self._ground(facts, self.labels, f"ground {settled}")

    def table_of(self, codes: Rows) -> pa.Table:
        candidates, relations = np.divmod(codes, max(1, len(self.relations)))
        names = pa.DictionaryArray.from_arrays(
            relations.astype(np.int32), pa.array(self.relations, pa.string())
        )
        return pa.table({"cand": candidates.astype(np.int32), "rel": names})

    @cached_property
    def _plain(self) -> Facts:
        """The facts that owe nothing to which labels are proposed. Pair lists every candidate."""
        unbound = any(
            not any(isinstance(p, engine.Atom) for p in body_of(r)) for r in self.rulebook.proposers
        )
        return self._gather({*self.rulebook.wanted, *["Pair"] * unbound})

    @cached_property
    def _proposed(self) -> tuple[Rows, Facts]:
        """The labels, and the facts of the sources that are shown them."""
        rulebook, schema = self.rulebook, self.shard.knowledge.schema
        weighers = [source for source in self.sources if source.about != "candidates"]
        # A rule that reads a score or another label can propose only once those are known.
        waiting = {LABEL, *rulebook.weighing, *(p.name for source in weighers for p in source.predicates)}
        late = [r for r in rulebook.proposers if any(waiting & predicates_in(part) for part in body_of(r))]
        early = [rule for rule in rulebook.proposers if rule not in late] if late else rulebook.proposers
        put = _union(
            self.in_kb, self._judged(examples=False), self._everywhere(), self._implied(early, self._plain)
        )
        shown = np.empty(0, np.int64) if self.learning else self._judged(examples=True)
        null = self._spread(self.relations[len(schema.relations) :] * self.with_null)
        while True:
            read = self._to_read(put, spare=not late and len(weighers) == 1)
            scores = gather(self.shard, weighers, rulebook.wanted, self.table_of(read))
            theirs = (self._codes(t) for name, t in scores.items() if name in NEURAL)
            codes = _union(put, shown, *theirs)
            codes = _union(codes[self._are_real(codes)], null)
            more = self._implied(late, {**self._plain, **scores, LABEL: self.table_of(codes)})
            if not len(more) or np.isin(more, put).all():
                scores |= self._checks(put, scores)
                return codes, scores | self._second_looks(codes, scores)
            put = _union(put, more)

    @property
    def _neural(self) -> NeuralSource | None:
        return next((source for source in self.sources if isinstance(source, NeuralSource)), None)

    @property
    def _layer(self) -> StoredLayer | None:
        return next((s.layer for s in self.sources if isinstance(s, NeuralSource | StudentSource)), None)

    def _judged(self, examples: bool) -> Rows:
        told = ((row, j) for row, j in self.judgements.on(self.shard) if j.complete == examples)
        return np.array([self._code(row, name) for row, j in told for name in j.values], np.int64)

    def _everywhere(self) -> Rows:
        student = self._neural.proposes if self._neural else ()
        shown, described = (
            [n for n in self.plan.proposed_by(kind) if n not in student]
            for kind in ("examples", "description")
        )
        fitting = np.setdiff1d(self._spread(described), self.clashing) if described else _union()
        if len(described) > SHORTLIST and self._neural:
            kept = gather(
                self.shard, [Shortlisting(self._neural.layer)], {"Shortlisted"}, self.table_of(fitting)
            )
            fitting = self._codes(kept["Shortlisted"])
        return _union(self._spread([*shown, *self.forced]), fitting)

    def _implied(self, rules: Sequence[Rule], facts: Facts) -> Rows:
        if not rules:
            return np.empty(0, np.int64)
        memo = self.memos.setdefault(f"implied {LABEL in facts}", {})
        return self._codes(
            engine.implied(rules, self.rulebook.program, engine.Database(facts), LABEL, memo=memo)
        )

    def _to_read(self, put: Rows, spare: bool) -> Rows:
        """The labels to show the sources. Neural scores are bounded, so some are beyond their reach."""
        read = put if self.plan.reads_all else self.in_kb
        read = read[self._are_real(read)]
        neural = self._neural
        if (
            not (spare and neural and self.plan.spares_reader)
            or self.threshold is None
            or self.rulebook.ties_labels
        ):
            return read
        scores = {predicate.name for predicate in neural.predicates}
        reach = likely = self.rulebook.neural_reach(scores)
        if self.plan.frugal and math.isfinite(reach):
            likely = LIKELY_REACH * self.rulebook.neural_reach(scores - {"Read"})
        probability = engine.infer(self._ground(self._plain, self.table_of(read), "sparing")).probabilities(
            LABEL
        )
        reaches = np.where(np.isin(read, self.in_kb), likely, reach)
        low, high = (expit(logit(self.threshold) + shift) for shift in (-reaches, reaches))
        within: Rows = read[~((probability < low) | (probability > high))]
        return within

    def _checks(self, put: Rows, scores: Facts) -> Facts:
        """The reader sees the labels that the student doubts, or rejects though they were put."""
        if not (self._layer and "StudentScore" in scores and "Entails" in self.rulebook.wanted):
            return {}
        scored, odds = self._codes(scores["StudentScore"]), scores["StudentScore"]["value"].to_numpy()
        doubtful = _union(scored[(odds < CHECKED[1]) & ((odds > CHECKED[0]) | np.isin(scored, put))])
        return gather(self.shard, [Checking(self._layer)], self.rulebook.wanted, self.table_of(doubtful))

    def _second_looks(self, codes: Rows, scores: Facts) -> Facts:
        """Further questions are asked only where the answer could change the outcome."""
        layer, wanted = self._layer, self.rulebook.wanted
        if not (
            layer and wanted.keys() & {"Reread", "ReadsBackwards"} and "Entails" in scores and len(codes)
        ):
            return {}
        if (self._neural and self._neural.proposes) or not layer.settings.get("larger_model"):
            return {}  # a classifier has learned more of the doubtful labels than a reader knows
        margins = self._margins(codes, scores)
        doubt = np.where(np.isin(codes, self.in_kb) & self.plan.frugal, DOUBT_OF_A_MATCH, DOUBT)
        asked = {
            Rereading: codes[np.abs(margins) < doubt],
            Reversing: np.setdiff1d(codes[margins > -DOUBT], self.in_kb),
        }
        read, facts = self._codes(scores["Entails"]), dict[str, pa.Table]()
        for step, labels in asked.items():
            facts |= gather(self.shard, [step(layer)], wanted, self.table_of(np.intersect1d(labels, read)))
        return facts

    def _margins(self, codes: Rows, scores: Facts) -> NDArray[np.float64]:
        """How far above the threshold each label stands so far, in log-odds."""
        network = self._ground(self._plain | scores, self.table_of(codes), "doubting")
        odds: NDArray[np.float64] = logit(engine.infer(network).probabilities(LABEL))
        if self.shard.knowledge.schema.exclusive:
            return odds / 2  # among several rivals, the winner is often below a half
        return odds - float(logit(0.5 if self.threshold is None else self.threshold))

    def _are_real(self, codes: Rows) -> NDArray[np.bool_]:
        return codes % max(1, len(self.relations)) < len(self.shard.knowledge.schema.relations)

    def _ground(self, facts: Facts, labels: pa.Table, memo: str) -> engine.Network:
        program = self.rulebook.program
        closed = [name for name in program.declarations if name != LABEL]
        database = engine.Database(facts, {LABEL: labels})
        return engine.ground(program, database, [LABEL], closed, memo=self.memos.setdefault(memo, {}))

    def _gather(self, wanted: set[str]) -> Facts:
        own = (source for source in self.sources if source.about == "candidates")
        return gather(self.shard, [*built_in_sources(self.rulebook.wanted), *own], wanted)

    def _spread(self, relations: Sequence[str]) -> Rows:
        return _union(*(self._code(np.arange(len(self.shard)), name) for name in relations))

    def _code(self, row: Any, relation: str) -> Any:
        return row * len(self.relations) + self.relations.index(relation)

    def _codes(self, table: pa.Table) -> Rows:
        relation = pc.index_in(table.column(1).cast(pa.string()), pa.array(self.relations, pa.string()))
        index = relation.fill_null(-1).to_numpy()
        codes: Rows = (table.column(0).to_numpy().astype(np.int64) * len(self.relations) + index)[index >= 0]
        return codes


def _union(*parts: Rows) -> Rows:
    codes = np.sort(np.concatenate([np.empty(0, np.int64), *parts]))
    return np.compress(np.diff(codes, prepend=-1) != 0, codes)
