"""Which column of a knowledge base's table holds what: by its header or, without one, by its values."""

import re

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora.columns import HEAD_NAMES, TAIL_NAMES
from relmark.knowledge.formats.ntriples import local_name
from relmark.knowledge.formats.tables import Table, find_columns
from relmark.knowledge.formats.values import shown

ENDS = {
    "head": (*HEAD_NAMES, "s", "source", "from", "node1", "entity"),
    "tail": (*TAIL_NAMES, "o", "target", "to", "node2", "value"),
}
_ENDINGS = {
    "": ("", "_name", "_label"),
    "_id": ("_id",),
    "_label": ("_name", "_label"),
    "_aliases": ("_aliases", "_alias"),
}
_RELATION_NAMES = ("relation", "predicate", "relationship", "relation_name", "relation_type", "relation_id")
_TRIPLE_COLUMNS = {"relation": (*_RELATION_NAMES, "rel", "property", "r", "p", "label", "type")} | {
    end + role: tuple(name + ending for ending in endings for name in names)
    for end, names in ENDS.items()
    for role, endings in _ENDINGS.items()
}
NAME_COLUMNS = {
    "id": ("id", "entity_id", "qid", "mid", "entity", "item"),
    "name": ("name", "label", "entity_name", "names", "title", "item_label"),
    "aliases": ("aliases", "alias", "alt_label", "alt_labels", "synonyms", "also_known_as"),
}
# How relations are spelt, from the surest sign to the weakest.
_RELATION_SHAPES = (
    re.compile(r"(wdt:)?P\d+|(/\w+){3}\S*|(per|org|dbo|dbp|rdfs?|skos):\S+"),
    re.compile(r"[a-z].*"),
    re.compile(r"[a-z]*(_[a-z]+)+|[a-z]+([A-Z][a-z]+)+|[A-Z]+(_[A-Z]+)+"),
    re.compile(r"[a-z/]\S*"),  # a mix of the above
)
HEADER_HINT = "Add a first row that names the columns: head, relation and tail, or id and name."


def _has(columns: list[str], names: tuple[str, ...]) -> bool:
    return not set(columns).isdisjoint(names)


def is_triple_header(columns: list[str]) -> bool:
    ends = sum(_has(columns, _TRIPLE_COLUMNS[end] + _TRIPLE_COLUMNS[f"{end}_id"]) for end in ENDS)
    if ends == 2:
        return _has(columns, _TRIPLE_COLUMNS["relation"])
    return len([*filter(None, columns)]) == 3 and _has(columns, _RELATION_NAMES)


def is_header(columns: list[str]) -> bool:
    named = sum(_has(columns, names) for names in NAME_COLUMNS.values())
    both_ends = all(_has(columns, names[:1]) for names in ENDS.values())
    return is_triple_header(columns) or named >= 2 or both_ends


def relation_column(rows: list[list[str]], place: Location) -> int:
    """Which of three unnamed columns holds the relations: they look the part, or they repeat the most."""
    columns = [{local_name(row[at]) for row in rows} for at in range(3)]
    fewest = min(map(len, columns))
    for shape in _RELATION_SHAPES:
        fitting = [
            at
            for at in range(3)
            if sum(bool(shape.fullmatch(v)) for v in columns[at]) >= 0.8 * len(columns[at])
        ]
        if len(fitting) == 1 and len(columns[fitting[0]]) <= 3 * fewest:
            return fitting[0]
    first, second, _ = sorted(range(3), key=lambda at: len(columns[at]))
    if 2 * len(columns[first]) <= len(columns[second]) and (first == 1 or len(rows) >= 20):
        return first
    raise InputError(f"cannot tell which column of {shown(rows[0])} is the relation", place, HEADER_HINT)


def triple_columns(table: Table) -> dict[str, int]:
    """Where an end has both an id and a name, the id is its key."""
    at = find_columns(table, _TRIPLE_COLUMNS)
    for end in ENDS:
        if f"{end}_id" in at:
            if end in at:
                at[f"{end}_label"] = at[end]
            at[end] = at[f"{end}_id"]
    for end in ENDS:  # person, relation, company: the other two columns, in order
        if end not in at:
            spare = [n for n, name in enumerate(table.columns) if name and n not in at.values()]
            if not spare:
                raise InputError(f"no column is named {end}", table.place, HEADER_HINT)
            at[end] = spare[0]
    return at
