"""What every reader yields, whatever the file's format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from relmark.engine.errors import Location
from relmark.knowledge.text.parse import Parse


class Mention(NamedTuple):
    """Characters `start:end` of a text. `name` is what the data calls it, `type` its type if given."""

    start: int
    end: int
    name: str
    type: str = ""


@dataclass(slots=True)
class Record:
    """A candidate if it has a head and a tail; otherwise raw text, of one sentence or many.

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


class Candidate(NamedTuple):
    """A sentence with a head span and a tail span."""

    text: str
    head: Mention
    tail: Mention


def spans_of(row: Mapping[str, Any]) -> dict[str, tuple[int, int]]:
    """The head's and the tail's offsets, from a row of a table of candidates."""
    return {end: (row[f"{end}_start"], row[f"{end}_end"]) for end in ("head", "tail")}
