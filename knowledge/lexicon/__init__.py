"""Indicators: the verbs and nouns whose presence suggests a relation."""

from typing import NamedTuple

from relmark.knowledge.lexicon.expansion import expand
from relmark.knowledge.lexicon.morphology import forms, readings
from relmark.knowledge.lexicon.seeds import GENERAL, seeds
from relmark.knowledge.schema import Relation
from relmark.knowledge.text.folding import fold

__all__ = ["Indicator", "forms", "indicators"]


class Indicator(NamedTuple):
    """A lemma, "v" or "n", and where the word came from."""

    word: str
    pos: str
    source: str


def indicators(relation: Relation) -> list[Indicator]:
    """The user's own words, then the seeds, then what the seeds lead to.

    A vetoed seed leads nowhere. The user's words help to choose senses, but are not expanded.
    """
    vetoed = {word for entry in relation.vetoes for word in _named_by(entry)}
    added = {word: "added in the schema" for entry in relation.indicators for word in _named_by(entry)}
    given = {word: source for word, source in seeds(relation).items() if word not in vetoed}
    for word, source in list(given.items()):
        given.setdefault(word.removeprefix("co-"), source)
    found = added | {word: source for word, source in given.items() if word not in added}
    for seed in given:
        for word, link in expand(seed, (given.keys() | added) - vetoed) if seed not in vetoed else ():
            if word not in GENERAL:
                found.setdefault(word, f"{link}, from {seed}")
    return [Indicator(word[:-2], word[-1], source) for word, source in found.items() if word not in vetoed]


def _named_by(entry: str) -> list[str]:
    """The words that a schema's entry means: `hire.v`, "hire" (the verb and the noun) or even "hired"."""
    entry = " ".join(fold(entry).split())
    form, kinds = (entry[:-2], entry[-1]) if entry.endswith((".v", ".n")) else (entry, "vn")
    prefix = "co-" * form.startswith("co-")
    known = [prefix + word for word in readings(form.removeprefix(prefix), kinds)]
    as_written = [word for word in known if word[:-2] == form]
    return as_written or known or [f"{form}.{pos}" for pos in kinds if form]
