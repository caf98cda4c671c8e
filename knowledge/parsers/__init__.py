"""Stanza, spaCy and stored parses behind one interface, which yields Universal Dependencies.

No parser's library is imported until there is a sentence for it to parse.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

import orjson

from relmark.engine.errors import InputError, suggest
from relmark.knowledge.cache import Cache
from relmark.knowledge.cores import on_all_cores
from relmark.knowledge.parsers import spacy_parser, stanza_parser
from relmark.knowledge.parsers.stored import StoredParser
from relmark.knowledge.text.parse import Parse

CHOICES = ("auto", "spacy", "stanza", "none")


class Parser(Protocol):
    name: str
    version: str  # changes with the library, the model and the conversion

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """One parse for each text, which is taken to be one sentence."""


def choose_parser(name: str = "auto", stored: Path | None = None) -> Parser | None:
    """spaCy unless another is named; None only for "none". `stored` parses take a parser's place."""
    if name not in CHOICES:
        raise InputError(f"there is no parser called {name!r}", hint=suggest(name, CHOICES))
    if name == "none":
        return None
    if stored:
        return StoredParser(stored)
    if name == "stanza":
        return stanza_parser.StanzaParser()
    return spacy_parser.SpacyParser()


def cached_parses(parser: Parser, texts: Sequence[str], cache: Cache) -> list[Parse]:
    """As `parser.parse`, but each distinct sentence is parsed once, in this run or an earlier one."""
    if isinstance(parser, StoredParser):
        return parser.parse(texts)

    def compute(batch: list[str]) -> list[bytes]:
        return [orjson.dumps(tuple(parse)) for parse in parser.parse(batch)]

    version, run = (parser.name, parser.version), partial(on_all_cores, portable=parser.name == "spacy")
    entries = cache.each("parses", version, texts, compute, task=f"Parsing with {parser.name}", run=run)
    return [
        Parse._make([*columns, list(map(tuple, names))]) for *columns, names in map(orjson.loads, entries)
    ]
