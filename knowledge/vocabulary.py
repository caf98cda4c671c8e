"""A schema turned round: from a word or a pair of types to the relations that it speaks for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from relmark.knowledge.entity_types import coarse_type
from relmark.knowledge.lexicon import forms, indicators
from relmark.knowledge.parse import Parse
from relmark.knowledge.schema import Schema

Found = tuple[int, str, tuple[str, ...]]

# Participles are often tagged as adjectives ("Ohio-born"), and titles as proper nouns.
_PART_OF_SPEECH = {"VERB": "v", "ADJ": "v", "NOUN": "n", "PROPN": "n"}
_COARSE = {"PER", "ORG", "LOC"}


class Vocabulary:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._fits: dict[tuple[tuple[str, ...], ...], tuple[list[str], list[str]]] = {}

    def in_parse(self, parse: Parse) -> list[Found]:
        found = []
        for word, (lemma, tag) in enumerate(zip(parse.lemmas, parse.tags, strict=True)):
            entries = self._by_form.get(lemma) if tag == "ADJ" else self._by_lemma.get(lemma)
            if entries and (pos := _PART_OF_SPEECH.get(tag, "")) in entries:
                found.append((word, pos, entries[pos]))
        return found

    def among_words(self, words: Sequence[str]) -> list[Found]:
        by_form = self._by_form
        return [
            (i, *entry) for i, word in enumerate(words) if word in by_form for entry in by_form[word].items()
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

    @cached_property
    def _by_lemma(self) -> dict[str, dict[str, tuple[str, ...]]]:
        index: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for name, relation in self.schema.relations.items():
            for word, pos in {(indicator.word, indicator.pos) for indicator in indicators(relation)}:
                index[word][pos] = (*index[word].get(pos, ()), name)
        return dict(index)

    @cached_property
    def _by_form(self) -> dict[str, dict[str, tuple[str, ...]]]:
        index: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for lemma, entries in self._by_lemma.items():
            for pos, relations in entries.items():
                for form in forms(lemma, pos):
                    index[form][pos] = tuple(sorted({*index[form].get(pos, ()), *relations}))
        return dict(index)


def _fits(have: tuple[str, ...], wanted: tuple[str, ...]) -> bool | None:
    """None where the mention's type is unknown, or in a scheme that cannot be compared."""
    allowed = {*wanted, *map(coarse_type, wanted)}
    if not wanted or allowed.intersection(have):
        return True
    return False if _COARSE.intersection(have) and allowed & _COARSE else None
