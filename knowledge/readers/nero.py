"""NERO's rules: a JSON list of [relation, "SUBJ-type words OBJ-type"]."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError, InputErrors
from relmark.knowledge.readers.json_rows import json_rows
from relmark.knowledge.readers.sources import File
from relmark.knowledge.readers.values import shown

_MENTION = re.compile(r"(SUBJ|OBJ)(-[\w|]+)?")


def read_nero(path: Path) -> list[tuple[str, str]]:
    """(pattern, relation) pairs. Types are dropped, so rules that differ only in them become one."""
    rules, faults = [], []
    for place, row, _ in json_rows(File.at(Path(path))):
        try:
            rules.append(_rule(row))
        except InputError as error:
            faults.append(InputError(error.cause, place, error.hint))
    if faults:
        raise InputErrors(faults)
    return list(dict.fromkeys(rules))


def _rule(row: Any) -> tuple[str, str]:
    from relmark.knowledge.patterns import HEAD, TAIL, compile_pattern, escape, words

    match row:
        case InputError():
            raise row
        case [str(relation), str(body)] if relation.strip():
            pieces = []
        case _:
            raise InputError(f"a rule should be [relation, pattern], not {shown(row)}")
    for word in body.split():
        if mention := _MENTION.fullmatch(word):
            pieces.append(HEAD if mention[1] == "SUBJ" else TAIL)
        else:
            pieces += ["*3"] if word == "*" else map(escape, words(word))
    if pieces.count(HEAD) != 1 or pieces.count(TAIL) != 1:
        raise InputError(f"the pattern {shown(body)} needs one SUBJ and one OBJ")
    pattern = " ".join(pieces)
    compile_pattern(pattern)
    return pattern, relation.strip()
