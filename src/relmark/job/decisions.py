"""A person's decisions on discovered rules."""

from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError
from relmark.job.answer_files import read_rows
from relmark.neural.values import Decision

FORMAT = 1


def read_decisions(path: str | Path | None) -> dict[tuple[str, str], str | None]:
    """For each (pattern, proposed relation), the right relation, or None if the rule was rejected."""
    hint = "Each line has format, pattern, relation and answer."
    return {(d.pattern, d.relation): d.answer for d in read_rows(path, _decision, "a review decision", hint)}


def decision_row(decision: Decision) -> dict[str, object]:
    return {"format": FORMAT, **decision._asdict()}


def _decision(row: Any) -> Decision:
    version, pattern, relation, answer = (row[key] for key in ("format", *Decision._fields))
    if not all(isinstance(text, str) for text in (pattern, relation, answer or "")):
        raise TypeError
    if version != FORMAT:
        raise InputError(f"the decision has format {version}; this release reads {FORMAT}")
    return Decision(pattern, relation, answer)
