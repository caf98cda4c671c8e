"""Stanza, spaCy and stored parses behind one interface, which yields Universal Dependencies.

No parser's library is imported until there is a sentence for it to parse.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import orjson
import platformdirs

from relmark.engine.errors import InputError, suggest
from relmark.knowledge.cache import Cache
from relmark.knowledge.parse import Parse
from relmark.knowledge.parsers import spacy_parser, stanza_parser
from relmark.knowledge.parsers.stored import StoredParser
from relmark.knowledge.progress import log, report

CHOICES = ("auto", "stanza", "spacy", "none")
_RETRY_SECONDS = 7 * 24 * 3600  # how long `auto` remembers that Stanza's models could not be downloaded
_BATCH = 1024  # sentences: what an interrupted run loses, and one step of the progress bar


class Parser(Protocol):
    name: str
    version: str  # changes with the library, the model and the conversion

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """One parse for each text, which is taken to be one sentence."""


def choose_parser(name: str = "auto", stored: Path | None = None) -> Parser | None:
    """The parser to use, or None for surface features alone. `stored` parses take a parser's place."""
    if name not in CHOICES:
        raise InputError(f"there is no parser called {name!r}", hint=suggest(name, CHOICES))
    if name == "none":
        return None
    if stored:
        return StoredParser(stored)
    if name == "stanza":
        return stanza_parser.StanzaParser(stanza_parser.installed_folder() or stanza_parser.download())
    if name == "auto" and (folder := stanza_parser.installed_folder() or _download_unless_failed_lately()):
        return stanza_parser.StanzaParser(folder)
    if model := spacy_parser.installed_model():
        return spacy_parser.SpacyParser(model)
    if name == "spacy":
        raise InputError("spaCy has no English model", hint="Run python -m spacy download en_core_web_sm")
    return None


def _download_unless_failed_lately() -> Path | None:
    failure = platformdirs.user_cache_path("relmark") / "stanza-download-failed"
    with suppress(OSError):
        if time.time() - failure.stat().st_mtime < _RETRY_SECONDS:
            return None
    try:
        return stanza_parser.download()
    except InputError as error:
        log.warning("%s. To try again before next week, use --parser stanza.", error.cause)
    with suppress(OSError):  # a read-only home only means that the next run tries too
        failure.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        failure.touch()
    return None


def cached_parses(parser: Parser, texts: Sequence[str], cache: Cache) -> list[Parse]:
    """As `parser.parse`, but each distinct sentence is parsed once, in this run or an earlier one."""
    if isinstance(parser, StoredParser):
        return parser.parse(texts)
    task, total, done = f"Parsing with {parser.name}", len(set(texts)), 0

    def compute(batch: list[str]) -> list[bytes]:
        nonlocal done
        report(task, done, total)
        done += len(batch)
        return [orjson.dumps(tuple(parse)) for parse in parser.parse(batch)]

    entries = cache.each("parses", (parser.name, parser.version), texts, compute, _BATCH)
    if done:
        report(task, total, total)
    return [
        Parse._make([*columns, list(map(tuple, names))]) for *columns, names in map(orjson.loads, entries)
    ]
