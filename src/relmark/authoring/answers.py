"""The two files that hold a person's answers. Each answer is on disk at once, and can be taken back."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text
from relmark.job.answer_files import append_rows, remove_rows
from relmark.job.decisions import decision_row
from relmark.job.inputs import Inputs, given, paths_in
from relmark.job.judgements import CORRECTION
from relmark.job.outputs import guard
from relmark.neural.values import Decision

type Row = Mapping[str, object]


class Answers:
    """Decisions on rules go to the job's `decisions` file, or else to decisions.jsonl."""

    def __init__(self, inputs: Inputs, verdicts: str | Path) -> None:
        self.decisions, self.verdicts = Path(inputs.decisions or "decisions.jsonl"), Path(verdicts)
        read = list(inputs.files("corpus", "kb", "types", "relations", "rules", "predicates", "parses"))
        guard(self.verdicts, [*read, self.decisions], "labels")
        guard(self.decisions, [*read, *inputs.files("labels")], "decisions")
        if self.verdicts.exists() and read_text(self.verdicts).lstrip()[:1] not in ("", "{"):
            raise InputError("verdicts can only be added to JSON lines", Location(str(self.verdicts)))
        self._given: list[tuple[Path, list[Row]]] = []

    def added_to(self, inputs: Inputs) -> Inputs:
        """The inputs, with both files among them."""
        inputs = replace(inputs, decisions=self.decisions)
        files = paths_in(inputs.labels) if given(inputs.labels) else []
        if not self.verdicts.exists() or any(map(self.verdicts.samefile, inputs.files("labels"))):
            return inputs
        if given(inputs.labels) and not files:
            raise InputError("to be added to, the labels must be given as files")
        return replace(inputs, labels=[*files, self.verdicts])

    def judge(self, verdicts: Iterable[Row]) -> None:
        """One answer, which may take several rows. They overrule earlier ones."""
        self._add(self.verdicts, [{**row, CORRECTION: True} for row in verdicts])

    def decide(self, decision: Decision) -> None:
        self._add(self.decisions, [decision_row(decision)])

    def undo(self) -> None:
        """Take back the last answer that was given here."""
        if not self._given:
            raise InputError("there is nothing to undo")
        remove_rows(*self._given.pop())

    def _add(self, file: Path, rows: list[Row]) -> None:
        append_rows(file, rows)
        self._given.append((file, rows))
