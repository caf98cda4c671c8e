"""Documents, mentions, entities and candidates as flat Arrow tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from relmark.knowledge.text.records import Candidate, Mention

_STRINGS = pa.list_(pa.string())
LIKENESSES = ("exact", "short", "approximate")

DOCUMENTS = pa.schema(
    {
        "record": pa.int64(),  # its number among the records that were read together
        "raw": pa.bool_(),  # its mentions were found, rather than given
    }
)
MENTIONS = pa.schema(
    {
        "document": pa.int32(),
        "start": pa.int32(),  # in its sentence
        "end": pa.int32(),
        "name": pa.string(),
        "types": _STRINGS,
        "typed": pa.bool_(),  # the corpus gave its types, rather than a tagger
    }
)
ENTITIES = pa.schema({"id": pa.string(), "types": _STRINGS})  # the types are the user's
CANDIDATES = pa.schema(
    {
        **dict.fromkeys(("head_mention", "tail_mention", "head_entity", "tail_entity"), pa.int32()),
        "id": pa.string(),
        "key": pa.int64(),  # of the text and the spans: how a verdict finds its candidate
        "pair": pa.int64(),  # of the two entities
        "text": pa.string(),
        **dict.fromkeys((*LIKENESSES, "reversed"), _STRINGS),  # relations in the knowledge base
        "marked": pa.string(),
        "distance": pa.int32(),  # in words
        "path": pa.string(),
        "parse": pa.binary(),  # only where the record brought its own
        "row": pa.binary(),  # the output row as JSON, without its label
    }
)


@dataclass(frozen=True)
class Documents:
    """Each table refers to rows of those before it."""

    documents: pa.Table
    mentions: pa.Table
    entities: pa.Table
    candidates: pa.Table

    def joined(self) -> pa.Table:
        """The candidates, each with what is known of its document, mentions and entities."""
        joined = self.candidates.drop_columns(CANDIDATES.names[:4])
        columns = dict(zip(joined.column_names, joined.columns, strict=True))
        for end in ("head", "tail"):
            mentions = self.mentions.take(self.candidates[f"{end}_mention"])
            given = self.entities["types"].take(self.candidates[f"{end}_entity"])
            typed = pc.greater(pc.list_value_length(given), 0)
            columns |= {f"{end}_{name}": mentions[name] for name in ("start", "end", "name")}
            columns[f"{end}_types"] = pc.if_else(typed, given, mentions["types"])
            columns[f"{end}_typed"] = pc.or_(typed, mentions["typed"])
        documents = self.documents.take(mentions["document"])
        return pa.table(columns | {"record": documents["record"], "found": documents["raw"]})


def candidates_of(table: pa.Table) -> Iterator[Candidate]:
    """A joined table's rows as values. A mention's type is its coarse one, if it has any."""
    names = [f"{end}_{part}" for end in ("head", "tail") for part in ("start", "end", "name", "types")]
    for batch in table.select(["text", *names]).to_batches(5000):
        for text, *ends in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            head, tail = (Mention(a, b, name, _coarsest(types)) for a, b, name, types in (ends[:4], ends[4:]))
            yield Candidate(text, head, tail)


def _coarsest(types: list[str]) -> str:
    return min(types, key=len, default="")
