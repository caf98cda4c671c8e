"""CoNLL-U: raw sentences that bring their own parses."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format
from relmark.knowledge.formats.sources import File, Row
from relmark.knowledge.text.records import Record

_FIRST_WORD = re.compile(r"1(-\d+)?(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")


def _knows(file: File) -> bool:
    first = next((line for line in file.head_lines if line.strip() and not line.startswith("#")), "")
    return file.suffix == ".conllu" or bool(_FIRST_WORD.fullmatch(first))


def _rows(file: File) -> Iterator[Row]:
    """One sentence at a time, so that a bad one does not end the file."""
    block: list[str] = []
    for number, line in enumerate(chain(file.lines(), [""]), 1):
        if line.strip():
            block.append(line.rstrip("\r\n"))
        elif block:
            yield Location(file.name, number - len(block)), block, "\n".join(block)
            block = []


def _convert(block: list[str], place: Location) -> list[Record]:
    from relmark.knowledge.parsers.conllu import read_conllu

    try:
        sentences = list(read_conllu(block, place.file))
    except InputError as error:
        where = error.location or Location(place.file, 1)
        raise InputError(error.cause, replace(where, line=place.line + where.line - 1), error.hint) from None
    return [
        Record(text, place, comments.get("sent_id"), parse=parse) for text, parse, _, comments in sentences
    ]


FORMAT = Format("conllu", _convert, knows_file=_knows, rows=_rows)
