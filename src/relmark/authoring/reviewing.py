"""A person's review of rules and labels: what to ask next, and keeping each answer."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relmark.analysis.questions import LabelQuestion, questions
from relmark.authoring.discovery import discover
from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text
from relmark.job.decisions import append_row, read_decisions, record_decision
from relmark.job.inputs import Inputs, given, paths_in
from relmark.job.judgements import CORRECTION
from relmark.job.outputs import guard
from relmark.knowledge.text.records import Candidate
from relmark.labelling.neural_source import StoredLayer
from relmark.live import LiveProject
from relmark.neural.values import Decision, Question


class Review:
    """Asks about discovered rules and doubtful labels, and puts each answer on disk at once.

    Args:
        inputs: the job. Decisions on rules go to its `decisions` file, or else to decisions.jsonl.
        verdicts: the file of JSON lines that verdicts are added to.
    """

    def __init__(self, inputs: Inputs, verdicts: str | Path = "verdicts.jsonl") -> None:
        self.decisions, self.verdicts = Path(inputs.decisions or "decisions.jsonl"), Path(verdicts)
        self._inputs = replace(inputs, decisions=self.decisions)
        read = list(inputs.files("corpus", "kb", "types", "relations", "rules", "predicates", "parses"))
        guard(self.verdicts, [*read, self.decisions], "labels")
        guard(self.decisions, [*read, *inputs.files("labels")], "decisions")
        if self.verdicts.exists() and read_text(self.verdicts).lstrip()[:1] not in ("", "{"):
            raise InputError("verdicts can only be added to JSON lines", Location(str(self.verdicts)))
        self._project = LiveProject(self._with_verdicts())
        self.plan, schema = self._project.plan, self._project.job.schema
        self.relations = [*schema.relations, *([schema.null] if schema.exclusive and schema.null else [])]
        self.saved = 0
        self._asked: set[tuple[object, ...]] = set()

    def rule_questions(self) -> Iterator[tuple[Question, list[Candidate]]]:
        """Discovered rules, the most inconsistent first, each with some sentences that it matches."""
        evidence: StoredLayer = discover(self._with_verdicts()).evidence
        decided = {pattern for pattern, _ in read_decisions(self.decisions)}
        for question in evidence.findings.questions:
            if question.pattern not in decided:
                yield question, [evidence.example(row) for row in question.rows]

    def decide_rule(self, question: Question, relation: str | None) -> None:
        """Give the rule its right relation, or None to reject it."""
        record_decision(self.decisions, Decision(question.pattern, question.relation, relation))
        self.saved += 1

    def label_questions(self, count: int) -> list[LabelQuestion]:
        """Chosen under weights learned from every verdict so far. Skipped labels do not come back."""
        fresh = {
            key: question
            for question in questions(self._project, count + len(self._asked))
            if (key := (question.text, question.head, question.tail, question.relation)) not in self._asked
        }
        self._asked.update(list(fresh)[:count])
        return list(fresh.values())[:count]

    def decide_label(self, question: LabelQuestion, relation: str | None) -> None:
        """Naming another relation is two verdicts: no to the one asked about, and yes to that one."""
        rows = [question.verdict(relation == question.relation)]
        if relation not in (None, question.relation):
            rows.append(question.verdict(True, relation))
        for row in rows:
            append_row(self.verdicts, row | {CORRECTION: True})
        self._project.add_verdicts(rows)
        self._asked.discard((question.text, question.head, question.tail, question.relation))
        self.saved += 1

    def how_to_use(self) -> str:
        return f"--labels {self.verdicts} and --decisions {self.decisions}, which a project sets for you."

    def _with_verdicts(self) -> Inputs:
        files = paths_in(self._inputs.labels) if given(self._inputs.labels) else []
        if not self.verdicts.exists() or any(self.verdicts.samefile(path) for path in files):
            return self._inputs
        if given(self._inputs.labels) and not files:
            raise InputError("to be added to, the labels must be given as files")
        return replace(self._inputs, labels=[*files, self.verdicts])
