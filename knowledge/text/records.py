"""What every reader yields, whatever the file's format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from relmark.engine.errors import Location
from relmark.knowledge.text.parse import Parse

REFERRING = ("pronoun", "description")  # the links of mentions that are no names
_ROW_LENGTH = 400  # characters


class Mention(NamedTuple):
    """Characters `start:end` of a text. `name` is what the data calls it, `type` its type if given."""

    start: int
    end: int
    name: str
    type: str = ""


class Reference(Mention):
    """A pronoun, or a description such as "the company". `name` is that of what it stands for."""

    __slots__ = ()


class MarkedEntity(NamedTuple):
    """`id` is a knowledge base's, if the file gives one. Entities may share a span."""

    id: str | None
    mentions: list[Mention]


class MarkedFact(NamedTuple):
    """`head` and `tail` number the entities.

    `mentions` are the two that state it, or `evidence` the sentences that do, where the file says.
    """

    head: int
    relation: str
    tail: int
    mentions: tuple[Mention, Mention] | None = None
    evidence: tuple[int, ...] = ()


class Annotations(NamedTuple):
    """What a file marks in a document. `facts` is None where its relations were not annotated.

    `sentences` are the file's own, if it has them. A title that opens the text ends at `title_end`.
    """

    entities: list[MarkedEntity]
    facts: list[MarkedFact] | None = None
    sentences: list[tuple[int, int]] | None = None
    title_end: int = 0


@dataclass(slots=True)
class Record:
    """A candidate if it has a head and a tail; otherwise a document, of one sentence or many.

    A document's `title` stands apart from its text. One that is a whole file has no line in its `location`.

    `relations` are the labels that the row carries, with the null label as the file spells it. With
    `correct` set, the row is a verdict on them. With `distant`, they came from a knowledge base and are
    never gold. `fields` is the row in OpenNRE's shape, with whatever else the user's row held.
    """

    text: str
    location: Location
    id: str | int | None = None
    head: Mention | None = None
    tail: Mention | None = None
    relations: tuple[str, ...] = ()
    correct: bool | None = None
    distant: bool = False
    parse: Parse | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    annotations: Annotations | None = None

    @property
    def weight(self) -> int:
        """In rows. A long document takes the time and memory of many."""
        return 1 if self.head else 1 + len(self.text) // _ROW_LENGTH

    @property
    def document(self) -> str | int:
        """What output rows call the document."""
        file = self.location.file.rpartition("/")[2]
        return f"{file}:{self.location.line}" if self.id is None else self.id


class Candidate(NamedTuple):
    """A sentence with a head span and a tail span."""

    text: str
    head: Mention
    tail: Mention


def spans_of(row: Mapping[str, Any]) -> dict[str, tuple[int, int]]:
    """The head's and the tail's offsets, from a row of a table of candidates."""
    return {end: (row[f"{end}_start"], row[f"{end}_end"]) for end in ("head", "tail")}
