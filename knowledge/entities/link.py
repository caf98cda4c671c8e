"""Step two: which entities each mention may stand for.

Each way of finding a mention has its linker. A name that fits several entities, or none exactly, is settled
in the next step, by the facts that it would share with the other mention.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from relmark.knowledge.entities.kb import KnowledgeBase, Name
from relmark.knowledge.entities.recognise import Sentence, Sighting
from relmark.knowledge.entities.types import with_coarse
from relmark.knowledge.text.names import without_title
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.records import Mention


class Linked(NamedTuple):
    mention: Mention
    name: Name


def _by_id_or_spelling(sighting: Sighting, sentence: Sentence, kb: KnowledgeBase) -> Name:
    mention, record = sighting.mention, sentence.record
    given = record.head and record.fields.get("h" if mention is record.head else "t", {}).get("id")
    ids = [given] if isinstance(given, str) else []
    is_person = "PER" in mention_types(mention, sentence.parse)
    written = sentence.text[mention.start : mention.end]
    return kb.name(*ids, mention.name, *[written] * (written != mention.name), is_person=is_person)


def _by_name(sighting: Sighting, _: Sentence, kb: KnowledgeBase) -> Name:
    return Name(sighting.key, kb.by_key[sighting.key])


def _to_a_person(sighting: Sighting, _: Sentence, kb: KnowledgeBase) -> Name:
    namesakes = kb.by_key.get(without_title(sighting.key), ())
    return Name(sighting.key, tuple(entity for entity in namesakes if "PER" in kb.types_of(entity)), True)


def _to_nothing_yet(sighting: Sighting, _: Sentence, kb: KnowledgeBase) -> Name:
    return Name(sighting.key, (), sighting.mention.type == "PER")


LINKERS: Mapping[str, Callable[[Sighting, Sentence, KnowledgeBase], Name]] = {
    "given": _by_id_or_spelling,
    "known": _by_name,
    "titled": _to_a_person,
    "guessed": _to_nothing_yet,
}


def link(sightings: list[Sighting], sentence: Sentence, kb: KnowledgeBase) -> list[Linked]:
    return [Linked(found.mention, LINKERS[found.how](found, sentence, kb)) for found in sightings]


def mention_types(mention: Mention, parse: Parse | None) -> tuple[str, ...]:
    """The mention's own type, with the coarse one that it implies; else the tagger's."""
    if mention.type:
        return with_coarse((mention.type,))
    tagged = parse.entities if parse else []
    return tuple([kind for start, end, kind in tagged if start < mention.end and mention.start < end][-1:])
