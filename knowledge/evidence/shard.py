"""Candidates that are labelled together, and the facts about them, each computed once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark.knowledge.cache import Cache, digest
from relmark.knowledge.entities.documents import CandidateFinder, candidates_of
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.evidence.functions import compute_facts
from relmark.knowledge.parsers import Parser, cached_parses
from relmark.knowledge.predicates import BUILT_IN
from relmark.knowledge.predicates.context import Context
from relmark.knowledge.predicates.definition import Predicate
from relmark.knowledge.predicates.vocabulary import Vocabulary
from relmark.knowledge.progress import report
from relmark.knowledge.schema import Schema
from relmark.knowledge.tables import from_bytes, to_bytes
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.patterns import PatternIndex
from relmark.knowledge.text.records import Record

_CHUNK = 2000
_NAME_MATCHES = {
    "InKB": ("exact", "short", "approximate"),
    "ExactName": ("exact",),
    "ShortName": ("short",),
    "ApproximateName": ("approximate",),
    "InKBReversed": ("reversed",),
}


@cache
def code_version(folder: Path = Path(__file__).parents[1]) -> str:
    """A digest of a package's code and data, so that no release is served another's results."""
    files = sorted(path for path in folder.rglob("*.*") if path.suffix in (".py", ".gz"))
    return digest([path.read_bytes() for path in files]).hex()


@dataclass(frozen=True)
class Knowledge:
    """All that facts depend on, besides the text."""

    kb: KnowledgeBase
    schema: Schema
    parser: Parser | None
    predicates: Mapping[str, Predicate]
    cache: Cache

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.schema)

    @cached_property
    def version(self) -> str:
        parser = self.parser and (self.parser.name, self.parser.version)
        return digest(code_version(), self.kb.version, parser).hex()

    def shard(self, records: Sequence[Record], all_pairs: bool = False) -> Shard:
        all_pairs = all_pairs and any(record.head is None for record in records)
        content = [
            (r.text, r.location.file, r.location.line, r.id, r.head, r.tail, r.parse, r.fields)
            for r in records
        ]
        key = digest(self.version, all_pairs, content).hex()
        finder = CandidateFinder(self.kb, self.parser, self.cache, all_pairs)
        table = self.cache.one("candidates", key, lambda: to_bytes(finder.table(records)))
        return Shard(from_bytes(table), key, self)


class Shard:
    """`table` has the columns of `candidates.COLUMNS`; in facts, a candidate is its row number."""

    def __init__(self, table: pa.Table, key: str, knowledge: Knowledge) -> None:
        self.table, self.key, self.knowledge = table, key, knowledge
        self._facts: dict[str, pa.Table] = {}
        self._by_constants: dict[tuple[str, frozenset[str]], pa.Table] = {}
        self._matches: dict[str, NDArray[np.int32]] = {}

    def __len__(self) -> int:
        return len(self.table)

    @property
    def crowded(self) -> list[tuple[int, str]]:
        """The records that held a sentence past the limit on mentions, each with the reason."""
        return list(map(tuple, orjson.loads((self.table.schema.metadata or {}).get(b"crowded", b"[]"))))

    def take(self, rows: NDArray[np.int64]) -> Shard:
        return Shard(self.table.take(rows), digest(self.key, rows).hex(), self.knowledge)

    def __add__(self, other: Shard) -> Shard:
        table = pa.concat_tables([self.table, other.table]).combine_chunks()
        return Shard(table, digest(self.key, other.key).hex(), self.knowledge)

    def facts(self, wanted: Mapping[str, Iterable[str]]) -> dict[str, pa.Table]:
        """A table for each wanted predicate. Match and Within hold just the constants asked for."""
        predicates = [self.knowledge.predicates[name] for name in wanted]
        self._compute([p for p in predicates if p.function and p.name not in self._facts])
        return {name: self._table(name, frozenset(constants)) for name, constants in wanted.items()}

    @cached_property
    def pairs(self) -> NDArray[np.int64]:
        """Each row's pair of entities, numbered from 0."""
        return np.unique(self.table["pair"].to_numpy(), return_inverse=True)[1]

    def _table(self, name: str, constants: frozenset[str]) -> pa.Table:
        if name in ("Match", "Within"):
            if (name, constants) not in self._by_constants:
                if len(self._by_constants) > 8:  # an editing loop asks for a new set at each save
                    del self._by_constants[next(iter(self._by_constants))]
                self._by_constants[name, constants] = self._for_constants(name, sorted(constants))
            return self._by_constants[name, constants]
        if name not in self._facts:
            self._facts[name] = self._from_columns(name)
        return self._facts[name]

    def _for_constants(self, name: str, constants: list[str]) -> pa.Table:
        if name == "Within":
            distances = self.table["distance"].to_numpy()
            rows = [np.flatnonzero(distances <= int(most)).astype(np.int32) for most in constants]
        else:
            new = [pattern for pattern in constants if pattern not in self._matches]
            found = self.knowledge.cache.each("facts", (self.key, "Match"), new, self._find)
            self._matches |= {p: np.frombuffer(rows, np.int32) for p, rows in zip(new, found, strict=True)}
            rows = [self._matches[pattern] for pattern in constants]
        which = np.arange(len(constants), dtype=np.int32).repeat([len(found) for found in rows])
        candidates = np.concatenate([np.empty(0, np.int32), *rows], dtype=np.int32)
        return pa.table(
            {
                "cand": candidates,
                "constant": pa.DictionaryArray.from_arrays(which, pa.array(constants, pa.string())),
            }
        )

    def _find(self, patterns: list[str]) -> list[bytes]:
        return [self._patterns.find(pattern).astype(np.int32).tobytes() for pattern in patterns]

    @cached_property
    def _patterns(self) -> PatternIndex:
        return PatternIndex(self.table["marked"].combine_chunks())

    def _from_columns(self, name: str) -> pa.Table:
        if name == "Pair":
            return pa.table({"cand": np.arange(len(self), dtype=np.int32), "pair": self.pairs})
        if name == "Fact":
            known = self._table("InKB", frozenset())
            facts = pa.table({"pair": self.pairs[known["cand"].to_numpy()], "rel": known["rel"]})
            return facts.group_by(["pair", "rel"], use_threads=False).aggregate([])
        lists = [self.table[column].combine_chunks() for column in _NAME_MATCHES[name]]
        return pa.concat_tables(
            pa.table({"cand": pc.list_parent_indices(column).cast(pa.int32()), "rel": column.flatten()})
            for column in lists
        ).combine_chunks()

    def _compute(self, predicates: list[Predicate]) -> None:
        # A user's function may read anything, so only built-in ones can be trusted to the cache.
        cache, schema = self.knowledge.cache, self.knowledge.schema
        keys = {
            p.name: digest(self.key, schema if "rel" in p.types else None, p.name)
            for p in predicates
            if p.name in BUILT_IN
        }
        stored = cache.get("facts", list(keys.values()))
        self._facts |= {name: from_bytes(stored[key]) for name, key in keys.items() if key in stored}
        if missing := [predicate for predicate in predicates if predicate.name not in self._facts]:
            computed = compute_facts(missing, self._contexts())
            cache.put("facts", {keys[name]: to_bytes(computed[name]) for name in computed if name in keys})
            self._facts |= computed

    def _contexts(self) -> Iterator[list[Context]]:
        vocabulary = self.knowledge.vocabulary
        for start in range(0, len(self), _CHUNK):
            table = self.table.slice(start, _CHUNK)
            names = ("head_types", "tail_types", "exact", "short", "approximate", "marked")
            columns = (table[name].to_pylist() for name in names)
            rows = zip(candidates_of(table), self._parses(table), *columns, strict=True)
            yield [
                Context(text, h, t, tuple(head), tuple(tail), a + b + c, marked.split(), parse, vocabulary)
                for (text, h, t), parse, head, tail, a, b, c, marked in rows
            ]
            report("Gathering evidence", start + len(table), len(self))

    def _parses(self, table: pa.Table) -> Sequence[Parse | None]:
        parser = self.knowledge.parser
        if not parser:
            return [None] * len(table)
        rows = list(zip(table["text"].to_pylist(), table["parse"].to_pylist(), strict=True))
        texts = list(dict.fromkeys(text for text, own in rows if not own))
        parsed = dict(zip(texts, cached_parses(parser, texts, self.knowledge.cache), strict=True))
        return [Parse(*orjson.loads(own)) if own else parsed[text] for text, own in rows]
