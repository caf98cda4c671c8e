"""Learning a model: first the neural layer, then the weights of all rules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark import engine
from relmark.job.bulk import collecting_rarely
from relmark.job.rulebook import LABEL
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.progress import report
from relmark.labelling.labeler import Labeler
from relmark.labelling.model import Model
from relmark.labelling.neural_source import NeuralEvidence
from relmark.labelling.problem import Problem, Rows, accept
from relmark.live import Workspace
from relmark.neural.scores import renumbered
from relmark.neural.student.examples import at_most
from relmark.runs.evaluation import Scores
from relmark.training.layer import learn_neural

FOLDS = 5
_NEGLIGIBLE = 0.005  # a template instance this light moves a probability by about a thousandth


class HeldOut(NamedTuple):
    """Cross-validation: the scores, and each judged label's probability beside the truth."""

    scores: Scores
    probability: NDArray[np.float64]
    truth: NDArray[np.bool_]


class Training:
    """Given `neural` from an earlier training on the same data, only the weights are learned again."""

    @collecting_rarely()
    def __init__(self, workspace: Workspace, neural: NeuralEvidence | None = None) -> None:
        workspace.read_all()
        self.workspace = workspace
        self.neural = neural or (learn_neural(workspace) if workspace.inputs.neural else None)
        self.problem = self._problem() if workspace.judgements else None
        self.network = self.problem.ground() if self.problem else None

    def model(self) -> Model:
        workspace = self.workspace
        program = workspace.rulebook.program
        if self.problem and self.network:
            weights = self._fit(self.problem.teachable)
            program = _tidied(engine.learned_program(program, self.network, weights))
        parser = workspace.parser.name if workspace.parser else "none"
        return Model(program, workspace.schema, workspace.kb, parser, workspace.open_relations, self.neural)

    def survey(self, labeler: Labeler, most: int | None = None) -> Problem:
        """The learned rules over the first shard, or `most` of it, and the judged with held-out scores."""
        workspace = self.workspace
        corpus = workspace.corpus
        shard = workspace.whole() if corpus.fits_one_shard else labeler.find(next(corpus.shards()))
        if most and len(shard) > most:
            random = np.random.default_rng(workspace.inputs.seed)
            shard = shard.take(at_most(most, np.arange(len(shard)), random))
        if not workspace.judgements:
            return labeler.problem(shard).under(labeler.rulebook)
        judged, scores = workspace.judged(), self.neural.scores(shard) if self.neural else {}
        if len(outside := np.flatnonzero(pc.invert(pc.is_in(judged.table["key"], shard.table["key"])))):
            shard += judged.take(outside)
        if self.neural:
            rows = pc.index_in(judged.table["key"], shard.table["key"])
            unjudged = {n: t.filter(pc.invert(pc.is_in(t["cand"], rows))) for n, t in scores.items()}
            scores = _stacked(unjudged, self.neural.held_out, rows.to_numpy())
        return Problem(shard, labeler.rulebook, workspace.judgements, workspace.open_relations, scores)

    def cross_validate(self) -> HeldOut | None:
        """Each judged label, as decided by weights learned without any sentence of its entity pair."""
        if not (self.problem and self.network):
            return None
        inputs, schema, labels = self.workspace.inputs, self.workspace.schema, self.problem.labels
        rows, values = self.problem.known
        pairs = self.problem.shard.pairs[labels["cand"].to_numpy()[rows]]
        folds = np.random.default_rng(inputs.seed).permutation(pairs.max(initial=0) + 1)[pairs] % FOLDS
        accepted, probability = np.zeros(len(rows), np.bool_), np.zeros(len(rows))
        for fold in range(FOLDS):
            held = folds == fold
            weights = self._fit(self.problem.teachable & ~held)
            chances = engine.infer(self.network.with_weights(weights), seed=inputs.seed).probabilities(LABEL)
            decided = accept(labels, chances, bool(schema.exclusive), inputs.threshold)
            accepted[held], probability[held] = decided[rows[held]], chances[rows[held]]
            report("Cross-validating", fold + 1, FOLDS)

        found = labels.take(rows[accepted]).to_pylist()
        predicted = {(label["cand"], label["rel"]) for label in found if label["rel"] != schema.null}
        real = self.problem.codes[rows] % len(self.problem.relations) < len(schema.relations)
        gold = {(row, name) for row, j in self.workspace.judgements.on(self.problem.shard) for name in j.true}
        return HeldOut(Scores.of(predicted, gold), probability[real], values[real])

    def _fit(self, chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
        assert self.problem and self.network
        rows, values = self.problem.known
        return engine.fit(
            self.network, {LABEL: (rows[chosen], values[chosen])}, seed=self.workspace.inputs.seed
        )

    def _problem(self) -> Problem:
        workspace = self.workspace
        shard, scores = workspace.judged(), self.neural.held_out if self.neural else {}
        if workspace.rulebook.scope != "candidate":
            sample = workspace.sample()
            siblings = _siblings(shard, sample)
            if self.neural:
                rows = len(shard) + np.arange(len(siblings))
                scores = _stacked(scores, self.neural.scores(sample.take(siblings)), rows)
            shard += sample.take(siblings)
        memos = workspace.memos.setdefault("training", {})
        taught = workspace.rulebook, workspace.judgements, workspace.open_relations
        return Problem(shard, *taught, scores, memos, learning=True)


def _siblings(judged: Shard, corpus: Shard) -> Rows:
    """The unjudged sentences of judged pairs, which rules that tie labels reach into."""
    same_pair, same_key = (pc.is_in(corpus.table[name], judged.table[name]) for name in ("pair", "key"))
    return np.flatnonzero(pc.and_not(same_pair, same_key))


def _stacked(first: dict[str, pa.Table], second: dict[str, pa.Table], rows: Rows) -> dict[str, pa.Table]:
    """Both sets of scores, with the second's candidates moved to these rows."""
    moved = {name: renumbered(table, rows) for name, table in second.items()}
    return {n: pa.concat_tables(part[n] for part in (first, moved) if n in part) for n in first | moved}


def _tidied(program: engine.Program) -> engine.Program:
    """Weights rounded as the saved file has them, and negligible instances of templates left out."""
    standing = {rule.name for rule in program.rules if rule.weight and not rule.template}
    rules = tuple(
        rule if rule.weight is None or rule.fixed else replace(rule, weight=round(rule.weight, 4))
        for rule in program.rules
        if not rule.template
        or rule.template in standing
        or rule.weight is None
        or abs(rule.weight) >= _NEGLIGIBLE
    )
    return replace(program, rules=rules)
