"""The types of entities: a table of entity and type, or the rdf:type triples of a knowledge base."""

from collections.abc import Iterator
from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.ntriples import TYPE, is_ntriples, local_name, read_ntriples
from relmark.knowledge.formats.sources import File, Frame, open_sources
from relmark.knowledge.formats.tables import find_columns, read_table
from relmark.knowledge.formats.values import shown, split_list

_COLUMNS = {
    "entity": ("entity", "id", "entity_id", "name", "entity_name", "mention"),
    "type": ("type", "types", "entity_type", "class", "category", "ner", "label"),
}
_HINT = "Add a first row that names the columns: entity and type."


def read_types(source: Any) -> dict[str, list[str]]:
    """An entity may have several rows, or several types in one cell, joined by `|`."""
    types: dict[str, dict[str, None]] = {}
    for part in open_sources(source):
        for entity, kind in _pairs(part):
            types.setdefault(entity, {})[kind] = None
    return {entity: list(kinds) for entity, kinds in types.items()}


def _is_header(columns: list[str]) -> bool:
    return all(not set(columns).isdisjoint(names) for names in _COLUMNS.values())


def _pairs(source: File | Frame) -> Iterator[tuple[str, str]]:
    if isinstance(source, File) and is_ntriples(source):
        triples = read_ntriples(source, None)
        yield from ((local_name(entity), local_name(kind)) for entity, p, kind, _ in triples if p == TYPE)
        return
    table = read_table(source, _is_header)
    if table.header and not _is_header(table.columns):
        raise InputError(f"the columns {shown(table.header)} are not entity and type", table.place)
    at = find_columns(table, _COLUMNS) or {"entity": 0, "type": 1}
    for line, cells, _ in table.rows:
        if isinstance(cells, InputError):
            raise InputError(cells.cause, Location(source.name, line), cells.hint)
        if not table.header and (len(cells) < 2 or any(cells[2:])):
            raise InputError(
                f"{shown(cells)} is not an entity and a type", Location(source.name, line), _HINT
            )
        if not cells[at["entity"]]:
            raise InputError("this row has no entity", Location(source.name, line))
        yield from ((cells[at["entity"]], kind) for kind in split_list(cells[at["type"]]))
