"""Models that find and type names, in place of the parser's own."""

from collections.abc import Sequence
from functools import cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import orjson

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache, folder_version
from relmark.knowledge.entities.types import VALUE_TYPES, kind_of
from relmark.knowledge.text.folding import unescape
from relmark.knowledge.text.parse import Tag

if TYPE_CHECKING:
    from spacy.language import Language


class Tagger(Protocol):
    name: str
    version: object  # changes with the model

    def tag(self, texts: Sequence[str]) -> list[list[Tag]]:
        """The names in each sentence, with the model's own types."""


class SpacyTagger:
    """An installed pipeline, or the folder of one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.version = folder_version(name) if Path(name).is_dir() else metadata.version(name)

    def __reduce__(self) -> tuple[type[SpacyTagger], tuple[str]]:
        return SpacyTagger, (self.name,)  # a worker loads its own model

    @staticmethod
    def exists(name: str) -> bool:
        found = find_spec(name) if name.isidentifier() else None
        package = Path(found.origin).parent if found and found.origin else None
        return (Path(name) / "config.cfg").is_file() or bool(package and any(package.glob("*/config.cfg")))

    def tag(self, texts: Sequence[str]) -> list[list[Tag]]:
        docs = self._pipeline.pipe(texts, batch_size=64)
        return [[(name.start_char, name.end_char, name.label_) for name in doc.ents] for doc in docs]

    @cached_property
    def _pipeline(self) -> Language:
        import spacy

        try:
            return spacy.load(self.name, exclude=["parser", "senter", "lemmatizer"])
        except (OSError, ValueError, ImportError) as error:
            raise InputError(f"the spaCy pipeline {self.name} cannot be loaded: {error}") from None


def cached_tags(tagger: Tagger, texts: Sequence[str], cache: Cache) -> list[list[Tag]]:
    """Dates and numbers are left out, since they are found by value."""

    def compute(batch: list[str]) -> list[bytes]:
        return list(map(orjson.dumps, tagger.tag(list(map(unescape, batch)))))

    version = tagger.name, tagger.version
    entries = cache.each("tags", version, texts, compute, task=f"Finding names with {tagger.name}")
    return [
        [(start, end, kind) for start, end, kind in tags if kind_of(kind) not in VALUE_TYPES]
        for tags in map(orjson.loads, entries)
    ]
