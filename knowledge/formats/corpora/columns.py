"""Tables with named columns: CSV, TSV, Parquet, data frames, and flat JSON rows."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import orjson

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, without
from relmark.knowledge.formats.corpora.opennre import candidate, raw_text
from relmark.knowledge.formats.corpora.plain import ENDING
from relmark.knowledge.formats.corpora.semeval import TAG, untag
from relmark.knowledge.formats.json_rows import is_json
from relmark.knowledge.formats.sheets import Sheet
from relmark.knowledge.formats.sources import File, Frame, Row, Source
from relmark.knowledge.formats.tables import Table, column_name, read_table
from relmark.knowledge.formats.values import integer, label, shown, typed
from relmark.knowledge.text.records import Record

HEAD_NAMES = ("head", "h", "subject", "subj", "entity1", "entity_1", "e1", "head_entity", "arg1")
TAIL_NAMES = ("tail", "t", "object", "obj", "entity2", "entity_2", "e2", "tail_entity", "arg2")

_TEXT_NAMES = (
    "text",
    "sentence",
    "sent",
    "sentence_text",
    "sentences",
    "content",
    "body",
    "document",
    "paragraph",
)
_PARTS = {"name": ("", "_name", "_text", "_word", "_mention"), "pos": ("_pos", "_span")}
_PARTS |= {part: (f"_{part}",) for part in ("start", "end", "type", "id")}
EXTRAS = {"mention": "_words", "link": "_link_kind"}  # `_mention` is a name, and `_link` often an address
_PARTS |= {part: (ending,) for part, ending in EXTRAS.items()}
_ROLES = {
    "text": _TEXT_NAMES,
    "token": ("token", "tokens"),
    "id": ("id",),
    "relation": ("relation", "label", "relations", "rel", "predicate", "relation_type"),
    "correct": ("correct", "verdict", "is_correct"),
    "probability": ("probability",),
} | {
    f"{key}.{part}": tuple(name + ending for name in names for ending in endings)
    for key, names in (("h", HEAD_NAMES), ("t", TAIL_NAMES))
    for part, endings in _PARTS.items()
}


@lru_cache(maxsize=64)
def _roles(header: tuple[str, ...]) -> dict[str, str]:
    """The column that plays each role."""
    columns = {column_name(cell): cell for cell in header}
    found = {role: [columns[name] for name in names if name in columns] for role, names in _ROLES.items()}
    return {role: cells[0] for role, cells in found.items() if cells}


def is_header(columns: list[str]) -> bool:
    return not {"text", "token"}.isdisjoint(_roles(tuple(columns)))


def _knows(file: File) -> bool:
    """A line of prose may hold ", content," and a heading may be "Document", so the rest must agree."""
    if is_json(file):
        return False
    named, table = file.suffix in (".csv", ".tsv"), read_table(file, is_header)
    if not table.header:
        return named
    is_sure = _heads_rows(table, file.head_lines[table.place.line - 1])
    if not (named or is_sure):
        return False
    prose = [line for line, note in table.notes if ENDING.search(note) and not note.startswith("#")]
    if prose and not (named and is_sure):
        cause = (
            f"this line may be a header, but line {prose[0]} above it reads like text and would be left out"
        )
        raise InputError(cause, table.place, "Say which the file is, with --format table or --format text.")
    return True


def _heads_rows(table: Table, heading: str) -> bool:
    """Whether the header reads like one, and the lines below it have its columns."""
    cells, delimiter = [cell for cell in table.header if cell], table.delimiter
    if len(cells) < 2 or not (delimiter == "\t" or len(_roles(tuple(cells))) > 1):
        return False
    if (ENDING.search(heading) and ", " in heading) or any(map(str.isdigit, cells[1:2])):
        return False
    needed = len(cells) - 1 if table.notes else 1  # rows may leave out their last cells
    below = [raw.count(delimiter) >= needed for _, _, raw in islice(table.rows, 50)]
    return 2 * sum(below) > len(below) if below else not table.notes


def table_rows(file: File | Sheet) -> Iterator[Row]:
    table = read_table(file, is_header, verbatim=_TEXT_NAMES)
    if not table.header and next(table.rows, None):
        hint = (
            "Name the columns in a first row: text, and for candidates head and tail. Or use --format text."
        )
        raise InputError("no column is named text or sentence", table.place, hint)
    if twice := [name for name, count in Counter(table.columns).items() if name and count > 1]:
        raise InputError(f"two columns are named {twice[0]}", table.place, "Rename or remove one.")
    for line, cells, raw in table.rows:
        if isinstance(cells, InputError):
            yield Location(file.name, line), cells, raw
        else:
            row = {name: cell for name, cell in zip(table.header, cells, strict=True) if name}
            yield Location(file.name, line), row, raw


def _convert(row: Any, place: Location) -> list[Record]:
    if isinstance(row, str):
        return [Record(row, place)] if row.strip() else []
    roles = _roles(tuple(typed(row, dict, "a row")))
    if "text" not in roles and "token" not in roles:
        raise InputError("no column is named text or sentence", hint=f"The columns are {shown(list(row))}.")
    given = {role: row[column] for role, column in roles.items() if row[column] not in (None, "")}
    fields = {
        role: _unpacked(given[role]) if role == "token" else given[role] for role in given if "." not in role
    }
    text = fields.get("text")
    if text is None and "token" not in fields:
        raise InputError("the text is empty")
    if isinstance(text, str) and TAG.search(text) and given.keys().isdisjoint(("h.start", "h.pos")):
        fields |= untag(text)
    elif not _has_mentions(roles):
        rest = without(row, roles.get("text", ""), roles.get("id", ""))
        if text is None and isinstance(fields.get("token"), list):
            text = " ".join(label(token, "a token") for token in fields["token"])
        return [raw_text(text, rest | {"id": given.get("id")}, place)]
    for key in "ht":
        fields[key] = _entity(given, key) | fields.get(key, {})
    if "correct" in roles:
        fields.setdefault("correct", None)
    record = candidate(fields | without(row, *roles.values(), *fields), place)
    if record.correct is not None:
        record.fields["correct"] = record.correct
    if "probability" in fields:
        record.fields["probability"] = _probability(fields["probability"])
    return [record]


def _has_mentions(roles: dict[str, str]) -> bool:
    """A `subject` with no object is just a column, as in a table of e-mails. A lone `head` is a slip."""
    ends = {role[0]: column_name(column) for role, column in roles.items() if "." in role}
    return len(ends) == 2 or any(name not in ("subject", "object", "t") for name in ends.values())


def _entity(given: dict[str, Any], key: str) -> dict[str, Any]:
    parts = {role[2:]: value for role, value in given.items() if role.startswith(f"{key}.")}
    if isinstance(whole := _unpacked(parts.get("name")), dict):  # an OpenNRE row, saved as a table
        return whole
    role = "head" if key == "h" else "tail"
    if "start" in parts or "end" in parts:
        parts["pos"] = [parts.pop("start", None), parts.pop("end", None)]
    elif isinstance(parts.get("pos"), str):
        parts["pos"] = re.findall(r"[^\s\[\](),:;-]+", parts["pos"])
    if isinstance(parts.get("pos"), list):
        parts["pos"] = [integer(offset, f"an offset of the {role}") for offset in parts["pos"]]
    return parts


def _unpacked(cell: Any) -> Any:
    """A list or an object that a cell holds as JSON."""
    try:
        return orjson.loads(cell) if isinstance(cell, str) and cell.startswith(('["', '{"')) else cell
    except orjson.JSONDecodeError:
        return cell


def _probability(value: Any) -> float | None:
    text = str(value).strip().replace(",", ".")
    if text.lower() in ("nan", "na", "n/a"):
        return None
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"the probability {shown(value)} is not a number") from None


def _describe(source: Source, row: Any) -> str:
    table = "a table" if isinstance(source, Frame) or _is_flat_json(source) else read_table(source, is_header)
    roles = _roles(tuple(row)) if isinstance(row, dict) else {}
    if not _has_mentions(roles) and not TAG.search(str(roles and row.get(roles.get("text")))):
        roles = {role: column for role, column in roles.items() if role in ("id", "text", "token")}
    names = {role: role.replace("h.", "head_").replace("t.", "tail_").removesuffix("_name") for role in roles}
    used = (
        name if column_name(roles[role]) == name else f"{name}={roles[role]}" for role, name in names.items()
    )
    return f"{table} ({', '.join(used)})" if roles else str(table)


def _is_flat_json(source: Source) -> bool:
    return isinstance(source, File) and is_json(source)


FORMAT = Format("table", _convert, lambda row: is_header(list(row)), _knows, table_rows, describe=_describe)
