"""What people have said: verdicts on labels, and labelled examples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from relmark.engine.errors import InputError
from relmark.knowledge.entities.documents import candidate_key
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.progress import log
from relmark.knowledge.schema import NULL_LABELS
from relmark.knowledge.text.records import Record


@dataclass
class Judgement:
    """On one candidate. An example is `complete`: every relation that it does not name is false."""

    record: Record
    values: dict[str, bool] = field(default_factory=dict)
    complete: bool = False

    @property
    def true(self) -> list[str]:
        return [relation for relation, value in self.values.items() if value]


class Judgements:
    """By candidate key. Where two verdicts on one label differ, the later one stands."""

    def __init__(self, records: Iterable[Record] = (), null: str | None = None) -> None:
        self.by_key: dict[int, Judgement] = {}
        self.null = null
        unjudged = []
        for record in records:
            if not (record.head and record.tail and record.relations) or record.distant:
                unjudged.append(record)
                continue
            key = candidate_key(record.text, record.head, record.tail)
            judgement = self.by_key.setdefault(key, Judgement(record))
            judgement.complete |= record.correct is None
            for relation in record.relations:
                if relation == null or (null is None and relation in NULL_LABELS):
                    self.null = self.null or relation
                    judgement.complete |= record.correct is not False
                elif relation not in NULL_LABELS:
                    judgement.values[relation] = record.correct is not False
        if unjudged:
            _pass_over(unjudged, alone=not self.by_key)

    def __len__(self) -> int:
        return len(self.by_key)

    @property
    def examples(self) -> list[Judgement]:
        return [judgement for judgement in self.by_key.values() if judgement.complete]

    def on(self, shard: Shard) -> Iterator[tuple[int, Judgement]]:
        keys = shard.table["key"].to_numpy()
        for row in np.flatnonzero(np.isin(keys, np.fromiter(self.by_key, np.int64))).tolist():
            yield row, self.by_key[int(keys[row])]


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
