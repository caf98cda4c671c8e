"""The key under which a name is looked up, whatever its case, Unicode form and spacing."""

import re
from itertools import accumulate

from relmark.knowledge.text.folding import fold, unescape

# Full stops, hyphens and underscores only separate, so "Winston-Salem" is "winston_salem".
_TOKEN = re.compile(r"([^\W_]+(?:[\u0300-\u036f\u00ad]+[^\W_]*)*|[^\w\s.\-‐‑–])")

HONORIFICS = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "sir"})
OFFICES = frozenset(
    {"president", "senator", "sen", "governor", "gov", "mayor", "judge", "professor", "representative"}
)


def name_key(name: str) -> str:
    if name.isascii() and name.replace(" ", "").isalnum():  # most names, at a fifth of the cost
        return " ".join(name.lower().split())
    return " ".join(_TOKEN.findall(fold(name)))


def name_tokens(text: str) -> tuple[list[str], list[int]]:
    """A text's tokens as in keys, and their bounds: token i is `bounds[2 * i] : bounds[2 * i + 1]`."""
    parts = _TOKEN.split(fold(text) if text.isascii() else unescape(text))  # gap, token, gap, ...
    tokens = parts[1::2] if text.isascii() else list(map(fold, parts[1::2]))
    return tokens, list(accumulate(map(len, parts)))


def without_title(key: str) -> str:
    first, _, rest = key.partition(" ")
    return rest if rest and (first in HONORIFICS or first in OFFICES) else key
