"""CasRel's JSON: a sentence with a `triple_list` of [head, relation, tail], by name."""

from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, without
from relmark.knowledge.formats.corpora.triples import pair_records
from relmark.knowledge.formats.values import typed
from relmark.knowledge.text.records import Record


def _convert(row: Any, place: Location) -> list[Record]:
    text = typed(typed(row, dict, "a row").get("text"), str, "`text`")
    triples = typed(row.get("triple_list"), list, "`triple_list`")
    if not all(isinstance(triple, list) and len(triple) == 3 for triple in triples):
        raise InputError("each of `triple_list` should be [head, relation, tail]")
    records = pair_records(text, triples, {}, without(row, "text", "triple_list", "token", "tokens"), place)
    for record in records:
        # The format holds both NYT, which was aligned to Freebase, and WebNLG, which people wrote.
        record.distant = record.correct is None and any(name.startswith("/") for name in record.relations)
    return records


FORMAT = Format("casrel", _convert, knows_row=lambda row: "triple_list" in row)
