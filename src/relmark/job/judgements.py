"""What people have said: verdicts on labels, and labelled examples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from relmark.engine.errors import InputError, Location
from relmark.knowledge.entities.places import Place, candidate_key
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.progress import log
from relmark.knowledge.schema import NULL_LABELS
from relmark.knowledge.text.records import Record

CORRECTION = "reviewed"  # the field by which a verdict overrules the earlier ones on its label
_ANY = ""  # stands for "some relation", which an example of the null label denies


@dataclass
class Judgement:
    """On one candidate. An example is `complete`: every relation that it does not name is false.

    A saved model keeps the `place` and not the `record`, so that it quotes no text.
    """

    place: Place
    values: dict[str, bool] = field(default_factory=dict)
    complete: bool = False
    record: Record | None = None

    @property
    def true(self) -> list[str]:
        return [relation for relation, value in self.values.items() if value]

    @property
    def location(self) -> Location | None:
        return self.record.location if self.record else None


@dataclass
class Judgements:
    """By candidate key, in the keys' order. Labels on which rows disagree are only in `contradictions`."""

    by_key: dict[int, Judgement] = field(default_factory=dict)
    null: str | None = None
    contradictions: list[InputError] = field(default_factory=list)

    @classmethod
    def of(cls, records: Iterable[Record], null: str | None = None) -> Judgements:
        rows: dict[int, list[Record]] = {}
        unjudged = []
        for record in records:
            if record.head and record.tail and record.relations and not record.distant:
                rows.setdefault(candidate_key(record.text, record.head, record.tail), []).append(record)
                null = null or next((name for name in record.relations if name in NULL_LABELS), None)
            else:
                unjudged.append(record)
        if unjudged:
            _pass_over(unjudged, alone=not rows)
        judgements = cls(null=null)
        for key in sorted(rows):
            judgement = judgements._merged(rows[key])
            if judgement.values or judgement.complete:
                judgements.by_key[key] = judgement
        return judgements

    @classmethod
    def from_json(cls, stored: list[Any]) -> Judgements:
        return cls(
            {key: Judgement(Place(*place), values, complete) for key, place, values, complete in stored}
        )

    def to_json(self) -> list[Any]:
        return [[key, list(j.place), j.values, j.complete] for key, j in self.by_key.items()]

    def __len__(self) -> int:
        return len(self.by_key)

    def __or__(self, later: Judgements) -> Judgements:
        return Judgements(self.by_key | later.by_key, later.null or self.null, later.contradictions)

    @property
    def examples(self) -> list[Judgement]:
        return [judgement for judgement in self.by_key.values() if judgement.complete]

    @property
    def records(self) -> list[Record]:
        return [judgement.record for judgement in self.by_key.values() if judgement.record]

    @property
    def places(self) -> list[Place]:
        return [judgement.place for judgement in self.by_key.values()]

    def warn(self) -> None:
        for contradiction in self.contradictions:
            log.warning("%s", contradiction)

    def on(self, shard: Shard) -> Iterator[tuple[int, Judgement]]:
        for row in np.flatnonzero(np.isin(shard.keys, np.fromiter(self._found_under, np.int64))).tolist():
            yield row, self._found_under[int(shard.keys[row])]

    @cached_property
    def _found_under(self) -> dict[int, Judgement]:
        """A row that quotes a paragraph also judges the sentence of it that holds both mentions."""
        return {judgement.place.candidate: judgement for judgement in self.by_key.values()} | self.by_key

    def _merged(self, records: list[Record]) -> Judgement:
        said: dict[str, dict[bool, Record]] = {}  # for each relation, who said yes and who said no
        for record in records:
            value = record.correct is not False
            for relation in record.relations:
                if relation == self.null or relation in NULL_LABELS:
                    said.setdefault(_ANY, {})[not value] = record
                    continue
                for name in (relation, _ANY) if value else (relation,):
                    if record.fields.get(CORRECTION) is True:
                        said.pop(name, None)
                    said.setdefault(name, {})[value] = record
        disputed = {name: sides for name, sides in said.items() if len(sides) > 1}
        for name, sides in disputed.items():
            first, second = sorted(sides.values(), key=records.index)
            cause = f"this row and {first.location} disagree about {name or 'whether there is a relation'}"
            self.contradictions.append(InputError(cause, second.location, "Neither is used. Delete one."))
        values = {
            name: True in sides
            for name, sides in sorted(said.items())
            if name != _ANY and name not in disputed and not (True in sides and _ANY in disputed)
        }
        is_example = any(record.correct is None for record in records) or False in said.get(_ANY, ())
        record = min(records, key=lambda record: record.text)
        assert record.head and record.tail
        return Judgement(
            Place.of(record.text, record.head, record.tail), values, is_example and not disputed, record
        )


def _pass_over(records: list[Record], alone: bool) -> None:
    """A half-finished review has blank rows among the judged. A file of nothing else is the wrong file."""
    first = records[0]
    if not alone:
        log.warning("%s: left out %d rows that no person has judged", first.location, len(records))
    elif first.distant:
        hint = "Give this file as the corpus, and its labels will serve as the knowledge base."
        raise InputError("distant labels are no verdicts or gold", first.location, hint)
    else:
        raise InputError("a label needs a head, a tail and a relation", first.location)
