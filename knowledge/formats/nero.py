"""NERO's rules: a JSON list of [relation, "SUBJ-type words OBJ-type"]."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from relmark.engine.errors import InputError, InputErrors
from relmark.knowledge.formats.json_rows import json_rows
from relmark.knowledge.formats.sources import File
from relmark.knowledge.formats.values import shown
from relmark.knowledge.progress import log

_MENTION = re.compile(r"(SUBJ|OBJ)(?:-([\w|]+))?")
_GAP = "*3"  # NERO's matcher takes "*" literally, but its rules use it for a few modifiers


class _Rule(NamedTuple):
    pattern: str
    relation: str
    is_typed: bool


def read_nero(path: Path) -> list[tuple[str, str]]:
    """(pattern, relation) pairs, with SUBJ as HEAD and OBJ as TAIL, and relations as the file spells them.

    Patterns cannot ask for a type. A typed rule is left out where only its types made it right: if it has
    no words, or if a rule without types gives the same words another relation.
    """
    rules, faults = [], []
    for place, row, _ in json_rows(File.at(Path(path))):
        try:
            rules.append(_rule(row))
        except InputError as error:
            faults.append(InputError(error.cause, place, error.hint))
    if faults:
        raise InputErrors(faults)
    untyped = {rule.pattern for rule in rules if not rule.is_typed}
    kept = [r for r in rules if not r.is_typed or (r.pattern not in untyped and len(r.pattern.split()) > 2)]
    pairs = list(dict.fromkeys(rule[:2] for rule in kept))
    if lost := {rule[:2] for rule in rules} - set(pairs):
        log.info("%s: left out %d rules that rest on NERO's entity types", path, len(lost))
    return pairs


def _rule(row: Any) -> _Rule:
    from relmark.knowledge.text.patterns import HEAD, TAIL, compile_pattern, escape, words

    match row:
        case InputError():
            raise row
        case [str(relation), str(body)] if relation.strip():
            pieces, is_typed = [], False
        case _:
            raise InputError(f"a rule should be [relation, pattern], not {shown(row)}")
    for word in body.split():
        if mention := _MENTION.fullmatch(word):
            pieces.append(HEAD if mention[1] == "SUBJ" else TAIL)
            is_typed |= mention[2] not in (None, "O")
        else:
            pieces += [_GAP] if word == "*" else map(escape, words(word))
    if pieces.count(HEAD) != 1 or pieces.count(TAIL) != 1:
        raise InputError(f"the pattern {shown(body)} needs one SUBJ and one OBJ")
    pattern = " ".join(pieces)
    compile_pattern(pattern)
    return _Rule(pattern, relation.strip(), is_typed)
