"""Parses that were made beforehand, and kept in a CoNLL-U file."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from relmark.engine.errors import InputError, InputErrors, Location
from relmark.engine.files.disk import read_text
from relmark.knowledge.cache import digest
from relmark.knowledge.parsers.conllu import read_conllu
from relmark.knowledge.parsers.universal import REVISION
from relmark.knowledge.text.parse import Parse

_MAX_REPORTED = 5


class StoredParser:
    """Looks each sentence up by its text, however that is spaced."""

    name = "stored"

    def __init__(self, path: Path) -> None:
        self._file, self._content = str(path), read_text(path)
        self.version = f"stored {digest(self._content).hex()[:12]}, r{REVISION}"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        if missing := [text for text in dict.fromkeys(texts) if _key(text) not in self._parses]:
            hint = (
                f"Sentences without a parse: {len(missing)}. Add them, or use a parser instead of this file."
            )
            *first, last = [f"has no parse of {text[:200]!r}" for text in missing[:_MAX_REPORTED]]
            where = Location(self._file)
            raise InputErrors([*(InputError(cause, where) for cause in first), InputError(last, where, hint)])
        return [_respaced(*self._parses[_key(text)], text) for text in texts]

    @cached_property
    def _parses(self) -> dict[str, tuple[str, Parse]]:
        sentences = read_conllu(self._content.split("\n"), self._file)
        return {"": ("", Parse([], [], [], [], [], [], []))} | {
            _key(text): (text, parse) for text, parse, _, _ in sentences
        }


class OwnParses:
    """The parser of a corpus whose records all bring their parses, as TACRED's and CoNLL-U's do."""

    name = "stored"
    version = "the records' own"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        hint = "The corpus's own parses are in use. Choose --parser spacy or stanza to parse new text."
        raise InputError(f"there is no parse of {texts[0][:200]!r}", hint=hint)


def _key(text: str) -> str:
    return "".join(text.split())


def _respaced(stored: str, parse: Parse, text: str) -> Parse:
    if stored == text:
        return parse
    old, new = (
        [at for at, character in enumerate(each) if not character.isspace()] for each in (stored, text)
    )

    def opening(start: int) -> int:  # a form may begin or end with a space
        return new[min(bisect_left(old, start), len(new) - 1)] if new else 0

    def closing(end: int) -> int:
        return new[max(bisect_left(old, end) - 1, 0)] + 1 if new else 0

    return parse._replace(
        starts=[opening(start) for start in parse.starts],
        ends=[closing(end) for end in parse.ends],
        entities=[(opening(start), closing(end), kind) for start, end, kind in parse.entities],
    )
