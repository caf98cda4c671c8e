"""CoType's JSON lines, also known from NYT24: a sentence with its relation mentions, by name."""

from typing import Any

from relmark.engine.errors import Location
from relmark.knowledge.formats.corpora import Format, without
from relmark.knowledge.formats.corpora.triples import pair_records
from relmark.knowledge.formats.values import label, typed
from relmark.knowledge.text.records import Record


def _convert(row: Any, place: Location) -> list[Record]:
    text = typed(typed(row, dict, "a row").get("sentText"), str, "`sentText`").rstrip("\r\n")
    triples = [
        [m.get("em1Text"), m.get("label"), m.get("em2Text")] for m in _objects(row, "relationMentions")
    ]
    types = {
        label(m.get("text"), "an entity's text"): m.get("label") for m in _objects(row, "entityMentions")
    }
    rest = without(row, "sentText", "relationMentions", "entityMentions", "token", "tokens")
    records = pair_records(text, triples, types, rest, place)
    for record in records:
        record.distant = bool(record.relations) and record.correct is None
    return records


def _objects(row: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [typed(item, dict, f"each of `{key}`") for item in typed(row.get(key) or [], list, f"`{key}`")]


FORMAT = Format("cotype", _convert, knows_row=lambda row: "sentText" in row)
