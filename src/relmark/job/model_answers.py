"""A language model's answers. Their rows have no `relation`, so none passes for a verdict."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from relmark.job.answer_files import read_rows
from relmark.knowledge.entities.places import row_key
from relmark.knowledge.evidence.source import Batch, EvidenceSource
from relmark.knowledge.predicates.definition import Predicate

FILE = "model-answers.jsonl"
FORMAT = 1
MODEL_SAYS = Predicate(
    "ModelSays", ("cand", "rel"), "A language model's yes (1) or no (-1).", real_valued=True
)

type Said = dict[tuple[int, str], bool | None]  # by candidate key and relation; None if it made no sense


class ModelAnswers(EvidenceSource):
    name, batch_size, predicates = "the language model", None, (MODEL_SAYS,)

    def __init__(self, said: Said) -> None:
        self._said, self.about = said, "labels"

    def compute(self, batch: Batch) -> dict[str, dict[str, list[Any]]]:
        keys, labels = batch.shard.keys.tolist(), zip(*batch.labels.to_pydict().values(), strict=True)
        answers = ((row, name, self._said.get((keys[row], name))) for row, name in labels)
        found = [(row, name, 1.0 if yes else -1.0) for row, name, yes in answers if yes is not None]
        return {MODEL_SAYS.name: {column: [each[n] for each in found] for n, column in enumerate("crv")}}


def answer_row(
    candidate: Mapping[str, Any], relation: str, answer: bool | None, model: str
) -> dict[str, Any]:
    row = {"format": FORMAT} | {name: candidate[name] for name in ("id", "text", "h", "t")}
    return row | {"asked": relation, "answer": answer, "labelled_by": "model", "model": model}


def read_model_answers(path: str | Path | None) -> Said:
    return dict(
        read_rows(path, _said, "a model's answer", "The file is written by `relmark review --judge`.")
    )


def _said(row: Any) -> tuple[tuple[int, str], bool | None]:
    if row["format"] != FORMAT or not (
        isinstance(row["answer"], bool | None) and isinstance(row["asked"], str)
    ):
        raise ValueError
    return (row_key(row), row["asked"]), row["answer"]
