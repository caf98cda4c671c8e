"""WRENCH: one object from id to row, with numbered labels that a `label.json` beside it names."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, without
from relmark.knowledge.formats.corpora.opennre import candidate
from relmark.knowledge.formats.json_rows import json_members
from relmark.knowledge.formats.sources import File, Row
from relmark.knowledge.formats.values import label, typed
from relmark.knowledge.text.records import Record

_OPENING = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"(label|data|weak_labels)"\s*:')


def _knows(file: File) -> bool:
    return bool(_OPENING.match(file.head)) and '"entity1"' in file.head and '"data"' in file.head


def _rows(file: File) -> Iterator[Row]:
    path = Path(file.name).with_name("label.json")
    members = json_members(File.at(path)) if path.is_file() else iter(())
    names: dict[str, Any] = dict(member for _, member, _ in members if isinstance(member, tuple))
    for place, member, raw in json_members(file):
        yield place, member if isinstance(member, InputError) else (*member, names), raw


def _convert(member: tuple[str, Any, dict[str, Any]], place: Location) -> list[Record]:
    key, row, names = member
    data = typed(typed(row, dict, "a row").get("data"), dict, "`data`")
    fields = without(data, "entity1", "entity2", "span1", "span2") | without(row, "data", "label")
    fields["h"] = {"name": data.get("entity1"), "pos": data.get("span1")}
    fields["t"] = {"name": data.get("entity2"), "pos": data.get("span2")}
    number = label(row.get("label"), "`label`")
    if number not in ("", "-1"):
        if names and number not in names:
            raise InputError(f"label {number} is not in label.json")
        fields["relation"] = names.get(number, number)
    return [candidate({"id": key} | fields, place)]


FORMAT = Format("wrench", _convert, knows_file=_knows, rows=_rows)
