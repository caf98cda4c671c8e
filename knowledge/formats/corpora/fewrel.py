"""FewRel: one object from relation to examples, each mention as [name, id, lists of token numbers]."""

import re
from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, without
from relmark.knowledge.formats.corpora.opennre import candidate
from relmark.knowledge.formats.json_rows import json_members
from relmark.knowledge.formats.spans import Span, closest_pair
from relmark.knowledge.formats.values import integer, shown, typed
from relmark.knowledge.text.records import Record

_OPENING = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\[\s*\{\s*"(tokens|h|t)"\s*:\s*\[')


def _convert(member: tuple[str, Any], place: Location) -> list[Record]:
    relation, row = member[0], typed(member[1], dict, "an example")
    spans = closest_pair(_spans(row, "h"), _spans(row, "t"))
    fields = {"token": typed(row.get("tokens"), list, "`tokens`")} | without(row, "tokens", "token", "text")
    for key, span in zip("ht", spans, strict=True):
        fields[key] = {"name": row[key][0], "id": row[key][1], "pos": list(span)}
    return [candidate(fields | {"relation": relation}, place)]


def _spans(row: dict[str, Any], key: str) -> list[Span]:
    match row.get(key):
        case [_, _, [*mentions]] if mentions and all(isinstance(m, list) and m for m in mentions):
            return sorted(
                (integer(m[0], "a token number"), integer(m[-1], "a token number") + 1) for m in mentions
            )
    raise InputError(f"`{key}` should be [name, id, [[token numbers]]], not {shown(row.get(key))}")


FORMAT = Format(
    "fewrel", _convert, knows_file=lambda file: bool(_OPENING.match(file.head)), rows=json_members
)
