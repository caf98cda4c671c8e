"""What every export starts from: labelled candidates, one at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from relmark.engine.errors import InputError
from relmark.knowledge.formats import read_records
from relmark.knowledge.schema import NULL_LABELS
from relmark.knowledge.text.records import Mention, Record


class Label(NamedTuple):
    """`text` is the user's own, and `fields` the row that the label came in."""

    id: str | int | None
    text: str
    head: Mention
    tail: Mention
    relation: str
    probability: float | None
    is_null: bool
    fields: dict[str, Any]

    def entity(self, key: str) -> dict[str, Any]:
        """The head ("h") or tail ("t") in OpenNRE's shape, with offsets in characters."""
        mention, given = self.head if key == "h" else self.tail, self.fields[key]
        entity = {"name": str(given["name"]), "pos": [mention.start, mention.end]}
        return entity | present(id=None if given.get("id") is None else str(given["id"]), type=mention.type)

    @property
    def tokens(self) -> list[str] | None:
        """The row's own tokens, if its text was made of them."""
        words = self.fields.get("token") or self.fields.get("tokens") or self.fields.get("text")
        return words if isinstance(words, list) and self.text != self.fields.get("text") else None


@dataclass
class Export:
    """A writer reads `labels`, and may leave the text of files that belong beside `out` in `companions`."""

    labels: Iterator[Label]
    out: Path
    kb: Any = None
    companions: dict[Path, str] = field(default_factory=dict)

    def candidates(self) -> Iterator[list[Label]]:
        """The labels of each candidate, the likeliest first."""
        for _, labels in groupby(self.labels, lambda label: label[:4]):
            yield sorted(labels, key=lambda label: -(label.probability or 0))


def read_labels(source: Any, null: str | None) -> Iterator[Label]:
    nulls = (null,) if null else NULL_LABELS
    for record in read_records(source):
        if not (record.head and record.tail and record.relations):
            hint = "Export takes the output of `relmark label`, or other labelled data."
            raise InputError("this row has no label", record.location, hint)
        if record.correct is False:
            continue
        own = record.fields.get("text")
        text = (
            own
            if isinstance(own, str) and own.replace("_", " ") == record.text.replace("_", " ")
            else record.text
        )
        for relation in record.relations:
            labelled = relation, _probability(record), relation in nulls
            yield Label(record.id, text, record.head, record.tail, *labelled, record.fields)


def present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and value != ""}


def write_lines(rows: Iterable[Any], stream: IO[bytes]) -> None:
    stream.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)


def write_array(rows: Iterable[Any], stream: IO[bytes]) -> None:
    stream.write(b"[")
    stream.writelines((b",\n" if number else b"\n") + orjson.dumps(row) for number, row in enumerate(rows))
    stream.write(b"\n]\n")


def _probability(record: Record) -> float | None:
    value = record.fields.get("probability")
    if value is not None and (type(value) not in (int, float) or not 0 <= value <= 1):
        raise InputError("a probability is a number from 0 to 1", record.location)
    return None if value is None else float(value)
