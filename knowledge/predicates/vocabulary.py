"""A schema turned round: from a word or a pair of types to the relations that it speaks for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from relmark.knowledge.entities.types import COARSE_TYPES, coarse_type
from relmark.knowledge.lexicon import forms, indicators
from relmark.knowledge.schema import Schema
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.patterns import words

Found = tuple[int, str, tuple[str, ...]]

# Participles are often tagged as adjectives ("Ohio-born"), and titles as proper nouns.
_PART_OF_SPEECH = {"VERB": "v", "ADJ": "v", "NOUN": "n", "PROPN": "n"}


class _Entry(NamedTuple):
    """An indicator under its first word. `rest` is empty but for a phrase such as "set up"."""

    rest: list[str]
    pos: str
    relations: tuple[str, ...]


class Vocabulary:
    def __init__(self, schema: Schema, given_types: Iterable[str] = ()) -> None:
        """`given_types` are all those of the types file."""
        self.schema, self._given = schema, _comparable(given_types)
        self._used = _comparable(t for r in schema.relations.values() for t in (*r.head_types, *r.tail_types))
        self._ruled_out: dict[tuple[tuple[str, ...], ...], list[str]] = {}
        self._fits: dict[tuple[tuple[str, ...], ...], tuple[list[str], list[str]]] = {}

    def in_parse(self, parse: Parse) -> list[Found]:
        lemmas, found = parse.lemmas, []
        for i, (lemma, tag) in enumerate(zip(lemmas, parse.tags, strict=True)):
            for rest, pos, relations in (self._by_form if tag == "ADJ" else self._by_lemma).get(lemma, ()):
                if lemmas[i + 1 : i + 1 + len(rest)] == rest if rest else pos == _PART_OF_SPEECH.get(tag):
                    found.append((i, pos, relations))
        return found

    def among_words(self, words: Sequence[str]) -> list[Found]:
        by_form = self._by_form
        return [
            (i, pos, relations)
            for i, word in enumerate(words)
            if word in by_form
            for rest, pos, relations in by_form[word]
            if not rest or words[i + 1 : i + 1 + len(rest)] == rest
        ]

    def fit(self, head: tuple[str, ...], tail: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """The relations whose types these mentions are known to fit, and those that they rule out."""
        if (head, tail) not in self._fits:
            verdicts = {
                name: (_fits(head, relation.head_types), _fits(tail, relation.tail_types))
                for name, relation in self.schema.relations.items()
            }
            self._fits[head, tail] = (
                [name for name, both in verdicts.items() if all(both)],
                [name for name, both in verdicts.items() if False in both],
            )
        return self._fits[head, tail]

    def ruled_out(self, head: tuple[str, ...], tail: tuple[str, ...]) -> list[str]:
        """The relations that mentions with these given types cannot have."""
        if (head, tail) not in self._ruled_out:
            self._ruled_out[head, tail] = [
                name
                for name, relation in self.schema.relations.items()
                if self._excludes(head, relation.head_types) or self._excludes(tail, relation.tail_types)
            ]
        return self._ruled_out[head, tail]

    def _excludes(self, given: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
        """Only types of one scheme compare: "Drug" does not exclude "Chemical" unless both are in use."""
        have, allowed, coarse = _comparable(given), _comparable(wanted), _comparable(COARSE_TYPES)
        one_scheme = (have & coarse and allowed & coarse) or have & self._used or allowed & self._given
        return bool(have and allowed and one_scheme and not have & allowed)

    @cached_property
    def _by_lemma(self) -> dict[str, list[_Entry]]:
        relations: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for name, relation in self.schema.relations.items():
            for indicator in indicators(relation):
                relations[indicator.word, indicator.pos][name] = None
        index = defaultdict(list)
        for (phrase, pos), names in relations.items():
            first, *rest = phrase.split()
            index[first].append(_Entry(rest, pos, tuple(names)))
        return dict(index)

    @cached_property
    def _by_form(self) -> dict[str, list[_Entry]]:
        index = defaultdict(list)
        for lemma, entries in self._by_lemma.items():
            for entry in entries:
                for form in sorted(forms(lemma, entry.pos)):
                    first, *rest = words(" ".join([form, *entry.rest]))
                    index[first].append(entry._replace(rest=rest))
        return dict(index)


def _comparable(types: Iterable[str]) -> set[str]:
    return {form.casefold() for name in types for form in (name, coarse_type(name))}


def _fits(have: tuple[str, ...], wanted: tuple[str, ...]) -> bool | None:
    """None where the mention's type is unknown, or in a scheme that cannot be compared."""
    allowed = {*wanted, *map(coarse_type, wanted)}
    if not wanted or allowed.intersection(have):
        return True
    return False if COARSE_TYPES.intersection(have) and allowed & COARSE_TYPES else None
