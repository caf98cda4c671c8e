"""The spellings under which a name is looked up: exact, short and approximate."""

from __future__ import annotations

import re

from relmark.knowledge.text import fold, unescape

# Full stops, hyphens and underscores only separate, so "Winston-Salem" is "winston_salem".
_TOKEN = re.compile(r"[^\W_]+(?:[\u0300-\u036f\u00ad]+[^\W_]*)*|[^\w\s.\-‐‑–]")

HONORIFICS = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "sir"})
OFFICES = frozenset(
    {"president", "senator", "sen", "governor", "gov", "mayor", "judge", "professor", "representative"}
)
_GENERATIONS = frozenset({"jr", "sr", "ii", "iii", "iv"})
_COMPANY_FORMS = frozenset(
    {"inc", "corp", "corporation", "co", "company", "ltd", "llc", "plc", "gmbh", "group", "holdings"}
)
_FILLERS = _GENERATIONS | _COMPANY_FORMS | {"the", ",", "&"}


def name_key(name: str) -> str:
    return " ".join(_TOKEN.findall(fold(name)))


def name_tokens(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    """A text's tokens as they stand in keys, and where each is."""
    if text.isascii():
        found = list(_TOKEN.finditer(fold(text)))
        return [match[0] for match in found], [match.span() for match in found]
    found = list(_TOKEN.finditer(unescape(text)))
    return [fold(match[0]) for match in found], [match.span() for match in found]


def surname(key: str) -> str:
    """ "gates" for "william h gates iii"; empty for a name of one word."""
    parts = [part for part in key.split() if part not in _FILLERS]
    return parts[-1] if len(parts) > 1 else ""


def abbreviations(key: str) -> set[str]:
    """A company's name without its legal form, and the initials of a name of three words or more."""
    parts = key.split()
    bare = [part for part in parts if part not in _FILLERS]
    forms = {" ".join(bare)} if _COMPANY_FORMS.intersection(parts) else set()
    initials = [part[0] for part in bare if len(part) > 3]
    if len(initials) >= 3:
        forms |= {"".join(initials), " ".join(initials)}
    return forms - {"", key}


def core(key: str) -> str:
    """A name without middle initials, "Jr.", "Inc." and the like, which writers add and drop at will."""
    parts = [part for part in key.split() if part not in _FILLERS]
    return " ".join(part for i, part in enumerate(parts) if len(part) > 1 or i in (0, len(parts) - 1))


def without_title(key: str) -> str:
    first, _, rest = key.partition(" ")
    return rest if rest and (first in HONORIFICS or first in OFFICES) else key
