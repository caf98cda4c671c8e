"""Running predicate functions over candidates, into one Arrow table a predicate."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from relmark.knowledge.predicates import blame
from relmark.knowledge.predicates.context import Context
from relmark.knowledge.predicates.definition import Predicate


def compute_facts(predicates: Sequence[Predicate], chunks: Iterable[list[Context]]) -> dict[str, pa.Table]:
    parts: dict[str, list[pa.Table]] = {p.name: [_table(p, [], 0)] for p in predicates}
    start = 0
    for contexts in chunks:
        for predicate in predicates:
            assert predicate.function
            try:
                parts[predicate.name].append(
                    _table(predicate, list(map(predicate.function, contexts)), start)
                )
            except Exception as error:
                file = predicate.function.__code__.co_filename
                raise blame(error, file, f"the predicate {predicate.name} failed") from error
        start += len(contexts)
    return {name: _compact(pa.concat_tables(parts.pop(name))) for name in list(parts)}


def _compact(table: pa.Table) -> pa.Table:
    """Words recur, so each is stored once."""
    columns = [column.combine_chunks() for column in table.columns]
    return pa.table(
        [c.dictionary_encode() if c.type == pa.string() else c for c in columns], table.column_names
    )


def _table(predicate: Predicate, results: list[Any], start: int) -> pa.Table:
    rows = np.arange(start, start + len(results), dtype=np.int32)
    if len(predicate.types) == 1:
        columns = {"cand": rows[np.array([bool(result) for result in results], dtype=bool)]}
        values = [result for result in results if result]
    else:
        if any(isinstance(result, str) for result in results):
            raise TypeError("it returned one string, where its type promises several")
        distinct = [dict.fromkeys(result) if result else () for result in results]
        arguments = pa.array([argument for result in distinct for argument in result], pa.string())
        columns = {"cand": rows.repeat([len(r) for r in distinct]), predicate.types[1]: arguments}
        values = [v for result in results if result for v in result.values()] if predicate.real_valued else []
    if predicate.real_valued:
        if not all(map(math.isfinite, values)):
            raise ValueError("it returned a number that is not finite")
        columns["value"] = pa.array(values, pa.float32())
    return pa.table(columns)
