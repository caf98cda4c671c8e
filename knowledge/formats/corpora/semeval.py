"""SemEval-2010 Task 8: a numbered sentence with <e1> and <e2> tags, then perhaps a label and a comment."""

import re
from collections.abc import Iterator
from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, line_rows
from relmark.knowledge.formats.corpora.opennre import candidate
from relmark.knowledge.formats.json_rows import is_json
from relmark.knowledge.formats.sources import File, Row
from relmark.knowledge.text.records import Record

TAG = re.compile(r"(</?e[12]>)")
_NUMBERED = re.compile(r'\s*(?:(\d+)(?:\t\s*| +(?="))|(?!\d+\t))(.*)', re.S)


def untag(tagged: str) -> dict[str, Any]:
    """`text`, `h` and `t` of a sentence whose mentions are tagged."""
    pieces = TAG.split(tagged)
    if sorted(pieces[1::2]) != ["</e1>", "</e2>", "<e1>", "<e2>"]:
        raise InputError("the sentence needs one <e1>...</e1> and one <e2>...</e2>")
    text, at = pieces[0], {}
    for tag, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        at[tag] = len(text)
        text += piece
    fields: dict[str, Any] = {"text": text}
    for key, tag in (("h", "e1"), ("t", "e2")):
        inside = text[at[f"<{tag}>"] : at[f"</{tag}>"]]
        start = at[f"<{tag}>"] + len(inside) - len(inside.lstrip())
        fields[key] = {"name": inside.strip(), "pos": [start, start + len(inside.strip())]}
    return fields


def _knows(file: File) -> bool:
    lines = [line for line in file.head_lines[:20] if line.strip()]
    if not lines or is_json(file):
        return False
    # Under a header, tagged sentences are a column of a table.
    headed = not TAG.search(lines[0]) and re.search(r"(?i)\b(text|sentence)\b", lines[0])
    return not headed and any("<e1>" in line and "<e2>" in line for line in lines)


def _rows(file: File) -> Iterator[Row]:
    start, block = Location(file.name), list[str]()
    for place, line, _ in line_rows(file):
        opens = re.match(r'\s*\d+\s+"', line) or (TAG.search(line) and not line.startswith("Comment"))
        if block and (opens or len(block) == 3):
            yield start, block, "\n".join(block)
            block = []
        if not block:
            start = place
        block.append(line)
    if block:
        yield start, block, "\n".join(block)


def _convert(block: list[str], place: Location) -> list[Record]:
    found = _NUMBERED.match(block[0])
    assert found
    number, sentence = found[1], found[2].strip()
    if number and sentence.startswith('"') and sentence.endswith('"'):
        sentence = sentence[1:-1]
    fields = ({"id": number} if number else {}) | untag(sentence)
    for line in map(str.strip, block[1:]):
        if line.startswith("Comment"):
            if comment := line.partition(":")[2].strip():
                fields["comment"] = comment
        elif "relation" in fields or "\t" in line:
            raise InputError("a sentence is followed by one relation and one `Comment:` line at most")
        else:
            fields["relation"] = line
    return [candidate(fields, place)]


FORMAT = Format("semeval", _convert, knows_file=_knows, rows=_rows)
