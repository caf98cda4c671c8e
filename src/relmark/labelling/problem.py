"""A shard as a Markov logic problem: the labels worth weighing, and the evidence for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from relmark import engine
from relmark.job.judgements import Judgements
from relmark.job.rulebook import LABEL, Rulebook
from relmark.knowledge.evidence.shard import Shard
from relmark.neural.settings import PREDICATES as NEURAL
from relmark.runs.record import HARD

Rows = NDArray[np.int64]
_NO_SCORES = pa.schema({"cand": pa.int32(), "rel": pa.string(), "value": pa.float32()}).empty_table()


@dataclass
class Problem:
    """A label is proposed by the knowledge base, a rule that names its relation, a classifier or a person.

    Every other label is false, so that memory follows the matches. Inside, a label is one number:
    its candidate times the number of relations, plus its relation.
    """

    shard: Shard
    rulebook: Rulebook
    judgements: Judgements
    open_relations: Sequence[str] = ()
    scores: Mapping[str, pa.Table] = field(default_factory=dict)
    memos: dict[str, Any] = field(default_factory=dict)
    forced: Sequence[str] = ()
    # To learn from an example, its label must not be proposed merely for being true: that would teach
    # that labels with no evidence are right.
    learning: bool = False

    def under(self, rulebook: Rulebook) -> Problem:
        """The same labels, weighed by other rules."""
        other = replace(self, rulebook=rulebook, memos={})
        other.codes = self.codes
        return other

    @cached_property
    def relations(self) -> list[str]:
        schema = self.shard.knowledge.schema
        return [*schema.relations, *([schema.null] if schema.exclusive and schema.null else [])]

    @cached_property
    def facts(self) -> dict[str, pa.Table]:
        wanted = self.rulebook.wanted
        facts = self.shard.facts({name: wanted[name] for name in wanted if name not in NEURAL})
        return facts | {name: self.scores.get(name, _NO_SCORES) for name in wanted if name in NEURAL}

    @cached_property
    def in_kb(self) -> Rows:
        return self._codes(self.shard.facts({"InKB": ()})["InKB"])

    @cached_property
    def codes(self) -> Rows:
        """The proposed labels, in order of candidate."""
        told = ((row, j) for row, j in self.judgements.on(self.shard) if not (self.learning and j.complete))
        judged = [self._code(row, name) for row, judgement in told for name in judgement.values]
        scored = [self._codes(table) for table in self.scores.values() if len(table)]
        everywhere = [*self.relations[len(self.shard.knowledge.schema.relations) :], *self.forced]  # null too
        if not any(len(self.scores.get(name, ())) for name in ("Classifier", "Matcher")):
            everywhere += self.open_relations
        spread = [self._code(np.arange(len(self.shard)), name) for name in everywhere]
        codes = _union(self.in_kb, np.array(judged, np.int64), *scored, *spread)
        rules, program = self.rulebook.proposers, self.rulebook.program
        chained = any(atom.predicate == LABEL for r in rules for atom in list(engine.atoms(r.formula))[:-1])
        while rules:
            database = engine.Database({**self.facts, LABEL: self.table_of(codes)} if chained else self.facts)
            implied = engine.implied(
                rules, program, database, LABEL, memo=self.memos.setdefault("implied", {})
            )
            before, codes = len(codes), _union(codes, self._codes(implied))
            if not chained or len(codes) == before:
                break
        return codes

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

    @cached_property
    def teachable(self) -> NDArray[np.bool_]:
        """Which of `known` to learn from. Where one label must be true, it has to be among the proposed."""
        rows, values = self.known
        if not self.shard.knowledge.schema.exclusive:
            return np.ones(len(rows), np.bool_)
        candidates = self.labels["cand"].to_numpy()[rows]
        complete = [row for row, judgement in self.judgements.on(self.shard) if judgement.complete]
        return ~np.isin(candidates, np.setdiff1d(complete, candidates[values]))

    def database(self, settled: bool = False) -> engine.Database:
        facts = dict(self.facts)
        if settled:
            rows, values = self.known
            facts[LABEL] = self.labels.take(rows).append_column("value", pa.array(values))
        return engine.Database(facts, {LABEL: self.labels})

    def ground(self, settled: bool = False) -> engine.Network:
        program = self.rulebook.program
        closed = [name for name in program.declarations if name != LABEL]
        memo = self.memos.setdefault(f"ground {settled}", {})
        return engine.ground(program, self.database(settled), [LABEL], closed, memo=memo)

    def _code(self, row: Any, relation: str) -> Any:
        return row * len(self.relations) + self.relations.index(relation)

    def _codes(self, table: pa.Table) -> Rows:
        relation = pc.index_in(table.column(1).cast(pa.string()), pa.array(self.relations, pa.string()))
        index = relation.fill_null(-1).to_numpy()
        codes: Rows = (table.column(0).to_numpy().astype(np.int64) * len(self.relations) + index)[index >= 0]
        return codes

    def table_of(self, codes: Rows) -> pa.Table:
        candidates, relations = np.divmod(codes, max(1, len(self.relations)))
        names = pa.DictionaryArray.from_arrays(
            relations.astype(np.int32), pa.array(self.relations, pa.string())
        )
        return pa.table({"cand": candidates.astype(np.int32), "rel": names})


def hard_pushes(network: engine.Network) -> sparse.csr_array:
    """Labels by rules: `HARD` where a hard rule by itself demands the label, or minus that to forbid it."""
    nodes, signs = network.hard_literals >> 1, 1 - 2 * (network.hard_literals & 1)
    by_node = sparse.csr_array((signs, (nodes, network.hard_columns)), network.counts_by_node.shape)
    return HARD * by_node[network.literals(LABEL) >> 1].sign()


def _union(*parts: Rows) -> Rows:
    codes = np.sort(np.concatenate(parts))
    return np.compress(np.diff(codes, prepend=-1) != 0, codes)


def accept(
    labels: pa.Table, probability: NDArray[np.float64], exclusive: bool, threshold: float
) -> NDArray[np.bool_]:
    """Labels above the threshold or, where relations exclude each other, each candidate's likeliest.

    A likeliest label must pass a threshold only if the user raised it: among many, it is often under half.
    """
    passing = probability.round(9) > threshold
    if not exclusive:
        return passing
    candidates = labels["cand"].to_numpy()
    starts = np.flatnonzero(np.diff(candidates, prepend=-1))
    best = (
        np.repeat(np.maximum.reduceat(probability, starts), np.diff(starts, append=len(candidates)))
        if len(starts)
        else probability
    )
    tied = np.flatnonzero(probability >= best - 1e-9)
    accepted = np.zeros(len(labels), np.bool_)
    accepted[tied[np.diff(candidates[tied], append=-1) != 0]] = True  # a tie goes to the last: the null label
    return accepted & passing if threshold > 0.5 else accepted
