"""The knowledge base, indexed so that the cost of a look-up does not grow with its size."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Literal, NamedTuple

from relmark.knowledge.cache import digest
from relmark.knowledge.entities.loose_names import Circle, loose_name
from relmark.knowledge.entities.types import with_coarse
from relmark.knowledge.formats import Facts
from relmark.knowledge.text.names import name_key

Likeness = Literal["exact", "short", "approximate"]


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

    @cached_property
    def type_names(self) -> set[str]:
        return {name for names in self.types.values() for name in names}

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
        links, _ = self.links(self.name(head), self.name(tail))
        return any(relation in link.relations for link in links)

    def links(self, first: Name, second: Name) -> tuple[list[Link], list[Link]]:
        """The facts from the first to the second, and back. One name may be loose, if the other is exact."""
        pairs: list[tuple[str, str, Likeness]] = []
        for a in first.entities:
            pairs += [(a, b, "exact") for b in second.entities]
            if not second.entities or second.is_person:
                pairs += [(a, b, likeness) for b, likeness in self._neighbours_like(a, second)]
        if not first.entities or first.is_person:
            for b in second.entities:
                pairs += [(a, b, likeness) for a, likeness in self._neighbours_like(b, first)]
        if not pairs:
            return [], []
        between = self._between
        return (
            [Link(a, b, between[a, b], likeness) for a, b, likeness in pairs if (a, b) in between],
            [Link(b, a, between[b, a], likeness) for a, b, likeness in pairs if (b, a) in between],
        )

    def may_link(self, names: Sequence[Name]) -> list[tuple[int, int]]:
        """The pairs of places in `names`, in order, outside which `links` finds nothing."""
        known = [place for place, name in enumerate(names) if name.entities]
        pairs = set(combinations(known, 2))
        if known and len(known) < len(names):
            loose = [(i, loose_name(name.key).forms) for i, name in enumerate(names) if not name.entities]
            for place in known:
                for entity in names[place].entities:
                    unlike = self._circle(entity).forms.isdisjoint
                    pairs.update((min(place, i), max(place, i)) for i, forms in loose if not unlike(forms))
        return sorted(pairs)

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
                index[key] = tuple(sorted((*index[key], entity))) if key in index else (entity,)
        return index

    @cached_property
    def longest_name(self) -> dict[str, int]:
        """For each word that starts a name, the most words that such a name has."""
        longest: dict[str, int] = {}
        for key in self.by_key:
            first = key.partition(" ")[0]
            longest[first] = max(longest.get(first, 0), key.count(" ") + 1)
        return longest

    def _keys(self, entity: str) -> Iterable[str]:
        spellings = self.facts.names.get(entity)
        return filter(None, dict.fromkeys(map(name_key, spellings)) if spellings else (name_key(entity),))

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

    def _build_circle(self, entity: str) -> Circle:
        neighbours = sorted(set(self._neighbours.get(entity, ())))
        return Circle((neighbour, key) for neighbour in neighbours for key in self._keys(neighbour))

    def _neighbours_like(self, entity: str, name: Name) -> Sequence[tuple[str, Likeness]]:
        circle, loose = self._circle(entity), loose_name(name.key)
        if circle.forms.isdisjoint(loose.forms):
            return ()
        found: list[tuple[str, Likeness]] = []
        for neighbour in circle.with_surname(loose):
            types = self.types_of(neighbour)
            if "PER" in types or (not types and (name.is_person or loose.key != name.key)):
                found.append((neighbour, "short"))
        if not name.entities:
            found += [(neighbour, "short") for neighbour in circle.abbreviated_as(loose)]
            found += [(neighbour, "approximate") for neighbour in circle.spelt_like(loose)]
        return found
