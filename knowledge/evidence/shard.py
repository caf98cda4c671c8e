"""Candidates that are labelled together, and what they were found with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark.knowledge.cache import Cache, digest
from relmark.knowledge.entities.finding import CandidateFinder
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.entities.pair import Reach
from relmark.knowledge.entities.places import Place
from relmark.knowledge.entities.scoring import OpenFinder, Scorer
from relmark.knowledge.entities.tables import LIKENESSES, candidates_of
from relmark.knowledge.entities.taggers import Tagger
from relmark.knowledge.parsers import Parser, cached_parses
from relmark.knowledge.predicates.context import Context
from relmark.knowledge.predicates.vocabulary import Vocabulary
from relmark.knowledge.schema import Schema
from relmark.knowledge.tables import from_bytes, to_bytes
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.patterns import PatternIndex
from relmark.knowledge.text.records import Record


@cache
def code_version(package: Path = Path(__file__).parents[1]) -> str:
    """A digest of a package's code and data, so that no release is served another's results."""
    files = sorted(path for path in package.rglob("*.*") if path.suffix in (".py", ".gz"))
    return digest([path.read_bytes() for path in files]).hex()


@dataclass(frozen=True)
class Knowledge:
    """All that candidates and their facts depend on, besides the text."""

    kb: KnowledgeBase
    schema: Schema
    parser: Parser | None
    cache: Cache
    tagger: Tagger | None = None
    scorer: Scorer | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.schema, self.kb.type_names)

    @cached_property
    def schema_version(self) -> str:
        return digest(self.schema).hex()

    @cached_property
    def version(self) -> str:
        models = self.parser and self.parser.version, self.tagger and (self.tagger.name, self.tagger.version)
        return digest(code_version(), self.kb.version, models, self.scorer and self.scorer.version).hex()

    def finder(self, reach: Reach) -> CandidateFinder:
        return CandidateFinder(self.kb, self.parser, self.cache, reach, self.tagger)

    def shard(
        self, records: Sequence[Record], reach: Reach | None = None, judged: Collection[Place] = ()
    ) -> Shard:
        """The records' candidates. Those at the `judged` places are among them, whatever else finds them."""
        raw = any(record.head is None for record in records)
        finder = self.finder((raw and reach) or Reach())
        wide = OpenFinder(finder, self.scorer.values if self.scorer else ())

        def find() -> bytes:
            return to_bytes(wide.find(records, self.scorer) if self.scorer else finder.find(records))

        key = digest(self.version, finder.reach, list(map(_content, records))).hex()
        table = from_bytes(self.cache.one("candidates", key, find))
        if raw and judged:
            found = set(table["key"].to_pylist())
            missed = sorted(place for place in judged if place.candidate not in found)
            more = missed and from_bytes(
                self.cache.one("candidates", (key, missed), lambda: to_bytes(finder.find_at(records, missed)))
            )
            if more:  # else the key stays, and with it every cached fact
                more = wide.scored(more, self.scorer) if self.scorer else more
                table = pa.concat_tables([table, more]).sort_by("record")
                key = digest(key, more["key"].to_pylist()).hex()
        return Shard.of(table, key, self)


def _content(r: Record) -> object:
    """Plain tuples are digested several times as fast as named ones."""
    ends = r.head and r.tail and r.head + r.tail
    return r.text, r.location.file, r.location.line, r.id, ends, r.parse, r.fields, r.title, r.annotations


class Shard:
    """`table` is one of candidates, with each row's `place` in the input.

    Facts name a candidate by its row. `key` stands for the table's content.
    """

    def __init__(self, table: pa.Table, key: str, knowledge: Knowledge) -> None:
        self.table, self.key, self.knowledge = table, key, knowledge
        self.gathered: dict[object, tuple[object, pa.Table]] = {}  # the latest facts, for `gather`

    @classmethod
    def of(cls, candidates: pa.Table, key: str, knowledge: Knowledge) -> Shard:
        return cls(candidates.append_column("place", pa.array(np.arange(len(candidates)))), key, knowledge)

    def __len__(self) -> int:
        return len(self.table)

    def __add__(self, other: Shard) -> Shard:
        table = pa.concat_tables([self.table, other.table]).combine_chunks()
        return Shard(table, digest(self.key, other.key).hex(), self.knowledge)

    def take(self, rows: NDArray[np.int64]) -> Shard:
        return Shard(self.table.take(rows), digest(self.key, rows).hex(), self.knowledge)

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        return np.asarray(self.table["key"].to_numpy())

    def distinct(self) -> Shard:
        """Each candidate once, in an order that owes nothing to the input's."""
        order = pc.sort_indices(
            self.table, [(name, "ascending") for name in ("key", "text", "pair")]
        ).to_numpy()
        return self.take(order[np.unique(self.keys[order], return_index=True)[1]].astype(np.int64))

    def without(self, other: Shard) -> Shard:
        return self.take(np.flatnonzero(~np.isin(self.keys, other.keys)))

    @cached_property
    def pairs(self) -> NDArray[np.int64]:
        """Each row's pair of entities, numbered from 0."""
        return np.unique(self.table["pair"].to_numpy(), return_inverse=True)[1]

    @cached_property
    def patterns(self) -> PatternIndex:
        return PatternIndex(self.table["marked"].combine_chunks())

    def contexts(self, start: int = 0, count: int | None = None) -> list[Context]:
        """Some of the candidates, as predicates see them."""
        table, vocabulary = self.table.slice(start, count), self.knowledge.vocabulary
        names = ("head_types", "tail_types", "head_typed", "tail_typed", *LIKENESSES, "marked")
        columns = (table[name].to_pylist() for name in names)
        rows = zip(candidates_of(table), self._parses(table), *columns, strict=True)
        return [
            Context(text, h, t, tuple(hs), tuple(ts), (x, y), a + b + c, marked.split(), parse, vocabulary)
            for (text, h, t), parse, hs, ts, x, y, a, b, c, marked in rows
        ]

    def _parses(self, table: pa.Table) -> Sequence[Parse | None]:
        parser = self.knowledge.parser
        if not parser:
            return [None] * len(table)
        rows = list(zip(table["text"].to_pylist(), table["parse"].to_pylist(), strict=True))
        texts = list(dict.fromkeys(text for text, own in rows if not own))
        parsed = dict(zip(texts, cached_parses(parser, texts, self.knowledge.cache), strict=True))
        return [Parse(*orjson.loads(own)) if own else parsed[text] for text, own in rows]
