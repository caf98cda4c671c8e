"""The keys under which a name is looked up, whatever its case, accents and spacing."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

from anyascii import anyascii

from relmark.knowledge.text.folding import fold, unescape

# Full stops, hyphens and underscores only separate, so "Winston-Salem" is "winston_salem". Digits and Greek
# letters stand apart from Latin ones, so "KL6" is "KL-6". Initials are one token, so "U.S." is "US".
_LETTER = r"[^\W\d_Α-ωµ]"
_TOKEN = re.compile(
    rf"({_LETTER}(?:(?:\.{_LETTER}\b)+|{_LETTER}*(?:[\u0300-\u036f\u00ad]+{_LETTER}*)*)"
    r"|\d+|[Α-ωµ]+|[^\w\s.\-‐‑–])"
)
# The same, four times as fast.
_ASCII_TOKEN = re.compile(r"([a-z]{2,}+|[a-z](?:\.[a-z]\b)*|\d+|[^\w\s\x1c-\x1f.\-])", re.ASCII)
_SPELT_OUT = {"&": "and", "st": "saint", "mt": "mount", "ft": "fort"}
_LATIN_ENDS = "\u0250"  # scripts beyond this keep their own letters

HONORIFICS = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "sir"})
OFFICES = frozenset(
    {"president", "senator", "sen", "governor", "gov", "mayor", "judge", "professor", "representative"}
)
LEGAL_FORMS = frozenset("ag co company corp corporation gmbh inc limited llc llp ltd plc pty sa".split())  # noqa: SIM905
GENERATIONS = frozenset({"jr", "sr", "ii", "iii", "iv"})


def name_key(name: str) -> str:
    words = name_words(name)
    key = " ".join(words)
    return (
        key
        if name.isascii() and _SPELT_OUT.keys().isdisjoint(words) and "." not in key
        else " ".join(map(plain, words))
    )


def name_words(name: str) -> list[str]:
    if name.isascii() and name.replace(" ", "").isalpha():  # most names, at a fifth of the cost
        return name.lower().split()
    return name_tokens(name)[0]


def name_tokens(text: str) -> tuple[list[str], list[int]]:
    """A text's tokens, and their bounds: token i is `bounds[2 * i] : bounds[2 * i + 1]`."""
    parts = _ASCII_TOKEN.split(fold(text)) if text.isascii() else _TOKEN.split(unescape(text))
    return parts[1::2], list(accumulate(map(len, parts)))


@lru_cache(maxsize=2**16)
def plain(token: str) -> str:
    """A token as it stands in a key."""
    if not token.isascii():
        token = fold(token)
        if len(token) == 1 and "α" <= token <= "ω":
            return unicodedata.name(token, "").rpartition(" ")[2].lower().replace("lamda", "lambda")
        if token and unicodedata.normalize("NFD", token)[0] < _LATIN_ENDS:
            token = anyascii(token) or token
    token = token.lower().replace(".", "")
    return _SPELT_OUT.get(token, token)


def without_title(key: str) -> str:
    first, _, rest = key.partition(" ")
    return rest if rest and (first in HONORIFICS or first in OFFICES) else key
