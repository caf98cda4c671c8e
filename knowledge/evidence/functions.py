"""Predicates that are Python functions of one candidate, as a source."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relmark.knowledge.cores import on_all_cores
from relmark.knowledge.evidence.source import Batch, EvidenceSource
from relmark.knowledge.predicates.context import Context
from relmark.knowledge.predicates.definition import FunctionPredicate, Predicate, blame
from relmark.knowledge.progress import report

_AT_ONCE = 2000


class Functions(EvidenceSource):
    """All of them run in one pass, since making each candidate's context costs more than most of them."""

    batch_size = None
    predicates: Sequence[FunctionPredicate]

    def __init__(self, name: str, predicates: Sequence[FunctionPredicate], version: str | None) -> None:
        self.name, self.predicates, self.version = name, predicates, version

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        predicates = [predicate for predicate in self.predicates if predicate.name in batch.wanted]

        def tables(start: int) -> list[pa.Table]:
            contexts = batch.shard.contexts(start, _AT_ONCE)
            return [_facts(predicate, contexts, start) for predicate in predicates]

        parts = [[predicate.columns.empty_table() for predicate in predicates]]
        starts = range(0, len(batch), _AT_ONCE)
        # One with no version is the user's, and may do anything.
        for start, part in zip(starts, (on_all_cores if self.version else map)(tables, starts), strict=True):
            parts.append(part)
            report("Gathering evidence", min(start + _AT_ONCE, len(batch)), len(batch))
        wholes = map(pa.concat_tables, zip(*parts, strict=True))
        return {predicate.name: _compact(whole) for predicate, whole in zip(predicates, wholes, strict=True)}


def _facts(predicate: FunctionPredicate, contexts: list[Context], start: int) -> pa.Table:
    try:
        return _table(predicate, list(map(predicate.function, contexts)), start)
    except Exception as error:
        file = predicate.function.__code__.co_filename
        raise blame(error, file, f"the predicate {predicate.name} failed") from error


def _compact(table: pa.Table) -> pa.Table:
    """Words recur, so each is stored once."""
    columns = [column.combine_chunks() for column in table.columns]
    return pa.table(
        [c.dictionary_encode() if c.type == pa.string() else c for c in columns], table.column_names
    )


def _lists(results: list[Any]) -> pa.Array:
    """Each result without repeats. Candidates of like types share one long result, which is read once."""
    _, first, which = np.unique(list(map(id, results)), return_index=True, return_inverse=True)
    distinct = [list(dict.fromkeys(results[place])) for place in first.tolist()]
    return pa.array(distinct, pa.list_(pa.string())).take(which)


def _table(predicate: Predicate, results: list[Any], start: int) -> pa.Table:
    rows = np.arange(start, start + len(results), dtype=np.int32)
    if len(predicate.types) == 1:
        columns = {"cand": rows[np.array([bool(result) for result in results], dtype=bool)]}
        values = [result for result in results if result]
    else:
        if str in map(type, results):
            raise TypeError("it returned one string, where its type promises several")
        rows, results = rows[np.fromiter(map(bool, results), bool, len(results))], list(filter(None, results))
        arguments = _lists(results)
        columns = {
            "cand": rows[pc.list_parent_indices(arguments).to_numpy()],
            "argument": arguments.flatten(),
        }
        values = [v for result in results for v in result.values()] if predicate.real_valued else []
    if predicate.real_valued:
        if not all(map(math.isfinite, values)):
            raise ValueError("it returned a number that is not finite")
        columns["value"] = pa.array(values, pa.float32())
    return pa.table(list(columns.values()), schema=predicate.columns)
