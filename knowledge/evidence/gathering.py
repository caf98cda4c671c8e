"""Asking sources for a shard's facts. This is the one place where facts are cached."""

import inspect
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache, digest
from relmark.knowledge.entities.tables import LIKENESSES
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.evidence.source import NO_LABELS, Batch, EvidenceSource
from relmark.knowledge.predicates.definition import Predicate, blame
from relmark.knowledge.tables import from_bytes, from_rows, to_bytes

# All that a source can see of a candidate, besides its parse.
_SEEN = ["text", *LIKENESSES] + [
    f"{end}_{part}" for end in ("head", "tail") for part in ("start", "end", "name", "types", "typed", "link")
]


def gather(
    shard: Shard, sources: Iterable[EvidenceSource], wanted: Collection[str], labels: pa.Table = NO_LABELS
) -> dict[str, pa.Table]:
    """A table for each wanted predicate that the sources give. `labels` are in order of candidate.

    Facts that have not changed are the same object as last time, which spares the engine their grounding.
    """
    by_name, cache = {source.name: source for source in sources}, shard.knowledge.cache
    if not by_name:
        return {}
    labels = labels.cast(NO_LABELS.schema)
    coded = labels["rel"].combine_chunks().dictionary_encode()
    numbers = labels["cand"].to_numpy().tobytes(), coded.indices.to_numpy().tobytes()
    shown = digest(numbers, coded.dictionary.to_pylist())
    keys = {
        (name, p.name): digest(
            shard.key, _version(source, shard), p.name, source.about != "candidates" and shown
        )
        for name, source in by_name.items()
        for p in source.predicates
        if p.name in wanted
    }
    missing = {slot: key for slot, key in keys.items() if shard.gathered.get(slot, [None])[0] != key}
    stored = cache.get("facts", [key for (name, _), key in missing.items() if by_name[name].version])
    found = {slot: from_bytes(stored[key]) for slot, key in missing.items() if key in stored}
    computed: dict[tuple[str, str], pa.Table] = {}
    for name, slots in groupby((slot for slot in missing if slot not in found), key=itemgetter(0)):
        predicates = [predicate for _, predicate in slots]
        tables = _compute(by_name[name], predicates, shard, labels)
        computed |= {(name, predicate): tables[predicate] for predicate in predicates}
    cache.put(
        "facts", {keys[slot]: to_bytes(table) for slot, table in computed.items() if by_name[slot[0]].version}
    )
    shard.gathered |= {slot: (keys[slot], table) for slot, table in (found | computed).items()}
    parts: dict[str, list[tuple[object, pa.Table]]] = {}
    for slot in keys:
        parts.setdefault(slot[1], []).append(shard.gathered[slot])
    return {name: _joined(shard, name, tables) for name, tables in parts.items()}


def _joined(shard: Shard, predicate: str, parts: list[tuple[object, pa.Table]]) -> pa.Table:
    """Several sources can give one predicate: each pattern is a source of Match."""
    keys, tables = zip(*parts, strict=True)
    if shard.gathered.get(predicate, [None])[0] != keys:
        whole = pa.concat_tables(tables).unify_dictionaries().combine_chunks() if tables[1:] else tables[0]
        shard.gathered[predicate] = keys, whole
    return shard.gathered[predicate][1]


def _version(source: EvidenceSource, shard: Shard) -> object:
    of_relations = any("rel" in predicate.types for predicate in source.predicates)
    return source.name, source.version, shard.knowledge.schema_version if of_relations else None


def _compute(
    source: EvidenceSource, wanted: list[str], shard: Shard, labels: pa.Table
) -> Mapping[str, pa.Table]:
    labels = NO_LABELS if source.about == "candidates" else labels
    if source.batch_size:
        return _by_candidate(source, shard, labels)
    return _ask(source, Batch(shard, wanted, labels))


def _ask(source: EvidenceSource, batch: Batch) -> dict[str, pa.Table]:
    with blamed(source):
        found = source.compute(batch)
        if undeclared := set(found) - {predicate.name for predicate in source.predicates}:
            raise ValueError(f"it gave facts for {min(undeclared)}, which is not among its predicates")
        return {
            p.name: _checked(p, found[p.name], len(batch)) if p.name in found else p.columns.empty_table()
            for p in source.predicates
            if p.name in batch.wanted
        }


def _by_candidate(source: EvidenceSource, shard: Shard, labels: pa.Table) -> Mapping[str, pa.Table]:
    """A slow source is asked only about the candidates that it has not seen, in this shard or any other."""
    bounds = np.searchsorted(labels["cand"].to_numpy(), np.arange(len(shard) + 1))
    rows = np.flatnonzero(np.diff(bounds)) if source.about == "labels" else np.arange(len(shard))
    relations = labels["rel"].to_pylist()
    ranges = zip(rows.tolist(), bounds[rows].tolist(), bounds[rows + 1].tolist(), strict=True)
    proposed = {row: relations[start:end] for row, start, end in ranges}
    seen = zip(*(column.to_pylist() for column in shard.table.select(_SEEN).take(rows).columns), strict=True)
    items = [digest(content, proposed[row]) for content, row in zip(seen, rows.tolist(), strict=True)]
    row_of = dict(zip(items, rows.tolist(), strict=True))

    def compute(missing: list[bytes]) -> list[bytes]:
        chosen = [row_of[item] for item in missing]
        asked = [(place, relation) for place, row in enumerate(chosen) for relation in proposed[row]]
        names = [predicate.name for predicate in source.predicates]
        batch = Batch(shard.take(np.array(chosen)), names, from_rows(NO_LABELS.schema, asked))
        entries: list[dict[str, list[Any]]] = [{} for _ in chosen]
        for name, table in _ask(source, batch).items():
            for place, *rest in zip(*(column.to_pylist() for column in table.columns), strict=True):
                entries[place].setdefault(name, []).append(rest)
        return list(map(orjson.dumps, entries))

    parser, cache = shard.knowledge.parser, shard.knowledge.cache if source.version else Cache(None)
    version = _version(source, shard), parser and parser.version
    task = f"Evidence from {source.name}"
    # A user's source may hold a connection, and the neural layer shares out its own work.
    stored = cache.each("scores", version, items, compute, source.batch_size or 1, task=task, run=map)
    entries = list(map(orjson.loads, stored))
    return {
        p.name: from_rows(
            p.columns,
            [
                (row, *fact)
                for row, entry in zip(rows.tolist(), entries, strict=True)
                for fact in entry.get(p.name, ())
            ],
        )
        for p in source.predicates
    }


def _checked(predicate: Predicate, facts: Any, count: int) -> pa.Table:
    table, schema = facts if isinstance(facts, pa.Table) else pa.table(facts), predicate.columns
    if table.num_columns != len(schema):
        raise ValueError(f"{predicate} needs the columns {', '.join(schema.names)}")
    if predicate.types[0] != "cand" or predicate.name == "Pair":
        return table  # pairs are numbers, where every other constant is text
    columns = [
        column if pa.types.is_dictionary(column.type) else column.cast(field.type, safe=field.name != "value")
        for column, field in zip(table.columns, schema, strict=True)
    ]
    table = pa.table(columns, schema.names)
    if any(column.null_count for column in columns):
        raise ValueError(f"{predicate} has an empty cell")
    if len(table) and not 0 <= pc.min(columns[0]).as_py() <= pc.max(columns[0]).as_py() < count:
        raise ValueError(f"{predicate} names a candidate that is not in the batch")
    if predicate.real_valued and not np.isfinite(columns[-1].to_numpy()).all():
        raise ValueError(f"{predicate} has a value that is not finite")
    return table


@contextmanager
def blamed(source: EvidenceSource) -> Iterator[None]:
    """A fault in a source, as an error at the line of its own file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        file = inspect.unwrap(type(source).compute).__code__.co_filename
        raise blame(error, file, f"the evidence source {source.name} failed") from error
