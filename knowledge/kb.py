"""The knowledge base, indexed so that the cost of a look-up does not grow with its size."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from relmark.knowledge.cache import digest
from relmark.knowledge.entity_types import with_coarse
from relmark.knowledge.names import abbreviations, core, name_key, surname, without_title
from relmark.knowledge.readers import Facts

Likeness = Literal["exact", "short", "approximate"]

_MIN_SIMILARITY = 90  # one slip in ten letters; below that "Austria" starts to pass for "Australia"
_MIN_FUZZY_LENGTH = 8
_BLOCK = 3  # near spellings share their first or last three letters
_MAX_BLOCK_SIZE = 500  # among more names than this, a near spelling identifies nobody


class Name(NamedTuple):
    """A mention as the knowledge base sees it: its key, and the entities that bear exactly that name."""

    key: str
    entities: tuple[str, ...]
    is_person: bool = False


class Link(NamedTuple):
    """Two entities that two mentions may stand for, and the facts between them."""

    head: str
    tail: str
    relations: tuple[str, ...]
    likeness: Likeness


class KnowledgeBase:
    def __init__(self, facts: Facts, types: Mapping[str, Sequence[str]]) -> None:
        self.facts, self.types = facts, types
        self._circle = lru_cache(maxsize=50_000)(self._build_circle)

    def __reduce__(self) -> tuple[type[KnowledgeBase], tuple[object, ...]]:
        return KnowledgeBase, (self.facts, self.types)  # a worker builds its own indexes

    def __bool__(self) -> bool:
        return bool(self.facts.triples)

    @cached_property
    def version(self) -> str:
        return digest(self.facts.triples, self.facts.names, self.types).hex()

    @cached_property
    def relations(self) -> list[str]:
        return sorted({relation for _, relation, _ in self.facts.triples})

    def name(self, *spellings: str, is_person: bool = False) -> Name:
        """The first of a mention's spellings (or ids) that the knowledge base knows; else the last."""
        key = ""
        for spelling in spellings:
            key = name_key(spelling)
            if spelling in self.facts.names:
                return Name(key, (spelling,), is_person)
            if key in self.by_key:
                break
        return Name(key, self.by_key.get(key, ()), is_person)

    def holds(self, head: str, relation: str, tail: str) -> bool:
        links = self.links(self.name(head), self.name(tail))
        return any(relation in link.relations for link in links)

    def links(self, head: Name, tail: Name) -> list[Link]:
        """The facts from head to tail. One of the two may be named loosely, if the other is exact."""
        pairs: list[tuple[str, str, Likeness]] = [
            (h, t, "exact") for h in head.entities for t in tail.entities
        ]
        if not tail.entities or tail.is_person:
            pairs += [(h, t, like) for h in head.entities for t, like in self._neighbours_like(h, tail)]
        if not head.entities or head.is_person:
            pairs += [(h, t, like) for t in tail.entities for h, like in self._neighbours_like(t, head)]
        return [Link(h, t, self._between[h, t], like) for h, t, like in pairs if (h, t) in self._between]

    def types_of(self, entity: str) -> tuple[str, ...]:
        if not self.types:
            return ()
        keys = [name_key(entity), *self._keys(entity)]
        return next((self._types_by_key[key] for key in keys if key in self._types_by_key), ())

    def spellings(self, entity: str) -> Sequence[str]:
        return self.facts.names.get(entity) or [entity]

    @cached_property
    def by_key(self) -> dict[str, tuple[str, ...]]:
        index: dict[str, tuple[str, ...]] = {}
        for entity in self._neighbours:
            for key in self._keys(entity):
                index[key] = (*index.get(key, ()), entity)
        return index

    @cached_property
    def longest_name(self) -> dict[str, int]:
        """For each word that starts a name, the most words that such a name has."""
        longest: dict[str, int] = {}
        for key in self.by_key:
            first = key.partition(" ")[0]
            longest[first] = max(longest.get(first, 0), key.count(" ") + 1)
        return longest

    def _keys(self, entity: str) -> set[str]:
        return {name_key(spelling) for spelling in self.spellings(entity)} - {""}

    @cached_property
    def _between(self) -> dict[tuple[str, str], tuple[str, ...]]:
        between: dict[tuple[str, str], tuple[str, ...]] = {}
        for head, relation, tail in self.facts.triples:
            if relation not in (known := between.get((head, tail), ())):
                between[head, tail] = (*known, relation)
        return between

    @cached_property
    def _neighbours(self) -> dict[str, list[str]]:
        neighbours = defaultdict(list)
        for head, tail in self._between:
            neighbours[head].append(tail)
            neighbours[tail].append(head)
        return neighbours

    @cached_property
    def _types_by_key(self) -> dict[str, tuple[str, ...]]:
        return {name_key(entity): with_coarse(tuple(types)) for entity, types in self.types.items()}

    def _build_circle(self, entity: str) -> _Circle:
        circle = _Circle({}, {}, {}, {})
        for neighbour in dict.fromkeys(self._neighbours.get(entity, ())):
            for key in self._keys(neighbour):
                circle.add(neighbour, key)
        return circle

    def _neighbours_like(self, entity: str, name: Name) -> Iterator[tuple[str, Likeness]]:
        circle, key = self._circle(entity), without_title(name.key)
        for neighbour in circle.surnames.get(key, ())[:_MAX_BLOCK_SIZE]:
            types = self.types_of(neighbour)
            if "PER" in types or (not types and (name.is_person or key != name.key)):
                yield neighbour, "short"
        if not name.entities:
            yield from ((neighbour, "short") for neighbour in circle.abbreviations.get(key, ()))
            yield from ((neighbour, "approximate") for neighbour in circle.spelt_like(core(key)))


class _Circle(NamedTuple):
    """The entities that share a fact with one entity, by the loose forms of their names."""

    surnames: dict[str, list[str]]
    abbreviations: dict[str, list[str]]
    cores: dict[str, list[str]]
    blocks: dict[str, list[str]]

    def add(self, entity: str, key: str) -> None:
        self.surnames.setdefault(surname(key), []).append(entity)
        for short in abbreviations(key):
            self.abbreviations.setdefault(short, []).append(entity)
        bare = core(key)
        self.cores.setdefault(bare, []).append(entity)
        for block in (bare[:_BLOCK], bare[-_BLOCK:]):
            self.blocks.setdefault(block, []).append(bare)

    def spelt_like(self, bare: str) -> list[str]:
        if bare and bare in self.cores:
            return self.cores[bare]
        if len(bare) >= _MIN_FUZZY_LENGTH:
            for block in (self.blocks.get(bare[:_BLOCK]), self.blocks.get(bare[-_BLOCK:])):
                if block and len(block) <= _MAX_BLOCK_SIZE:
                    best = process.extractOne(bare, block, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
                    # "Californian" is a derived word and "Precinct 12" another place: neither is a slip.
                    if best and not bare.startswith(best[0]) and _digits(bare) == _digits(best[0]):
                        return self.cores[best[0]]
        return []


def _digits(text: str) -> list[str]:
    return [character for character in text if character.isdigit()]
