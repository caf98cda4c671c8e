"""An audit's answers. They are rows of verdicts, in a file of their own that no run learns from."""

from pathlib import Path
from typing import Any, NamedTuple

from relmark.job.answer_files import read_rows
from relmark.knowledge.entities.places import row_key

FILE = "audit.jsonl"


class AuditAnswer(NamedTuple):
    """`probability` and `accepted` are the label's when it was asked about.

    Of a candidate that had no label, the probability is None and `relation` is the answer.
    """

    key: int
    relation: str
    correct: bool
    probability: float | None
    accepted: bool


def read_audit(path: Path) -> list[AuditAnswer]:
    hint = "Only what an audit asked is a random sample. Delete the line, or name another file."
    return list(read_rows(path, _answer, "an audit's answer", hint))


def _answer(row: Any) -> AuditAnswer:
    said = row["relation"], row["correct"], row["audit"]["probability"], row["audit"]["accepted"]
    if not all(map(isinstance, said, (str, bool, float | int | None, bool), strict=True)):
        raise TypeError
    return AuditAnswer(row_key(row), *said)
