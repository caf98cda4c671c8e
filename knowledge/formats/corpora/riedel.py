"""Riedel's NYT10: head id, tail id, head, tail, relation and sentence on one line, ending in ###END###."""

import re

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, line_rows
from relmark.knowledge.formats.corpora.opennre import FREEBASE_ID, candidate
from relmark.knowledge.formats.json_rows import is_json
from relmark.knowledge.formats.sources import File
from relmark.knowledge.text.records import Record

_END = "###END###"


def _knows(file: File) -> bool:
    def is_row(line: str) -> bool:
        parts = line.split(None, 5)
        return len(parts) == 6 and (
            parts[5].rstrip().endswith(_END) or all(map(FREEBASE_ID.match, parts[:2]))
        )

    return any(map(is_row, file.head_lines[:20])) and not is_json(file)


def _convert(line: str, place: Location) -> list[Record]:
    line = line.strip().removesuffix(_END).rstrip()
    parts = line.split("\t", 5) if line.count("\t") >= 5 else line.split(None, 5)
    if len(parts) != 6:
        raise InputError("a row should have two ids, two names, a relation and a sentence")
    head_id, tail_id, head, tail, relation, text = map(str.strip, parts)
    entities = {"h": {"name": head, "id": head_id}, "t": {"name": tail, "id": tail_id}}
    record = candidate({"text": text, **entities, "relation": relation}, place)
    # Parsers and models need words. The length is the same, so offsets hold for the user's text too.
    record.text = re.sub(r"(?<=\S)_(?=\S)", " ", text)
    record.distant = True
    return [record]


FORMAT = Format("riedel", _convert, knows_file=_knows, rows=line_rows)
