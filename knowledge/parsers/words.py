"""Cutting a sentence into the words that a parser's model reads, and joining its trees again."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from relmark.knowledge.lexicon.morphology import FUNCTION_WORDS, readings
from relmark.knowledge.lexicon.table import is_name
from relmark.knowledge.text.folding import unescape
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.sentences import ABBREVIATIONS, CAPITALISED

# Stanza's memory grows with the square of a sentence's length, and real sentences are shorter than this.
MAX_PIECE_WORDS = 200
# Past this a text is no sentence. Its further words are kept, each a root, and cost the model nothing.
MAX_PARSED_WORDS = 5000
_MAX_WORD_LENGTH = 50

_AS_MODELS_READ = str.maketrans("‘’“”‐‑\u200b\ufeff", "''\"\"--  ")
_CLITIC = r"(?:'(?:s|re|ve|ll|d|m)|n't)\b"
_LETTERS = rf"(?:(?!{_CLITIC})[\w\u00ad\u0300-\u036f])+"
_WORD = re.compile(
    rf"""(?:https?://|www\.)\S*[\w/]
    | (?:{"|".join(sorted(ABBREVIATIONS))}|(?-i:{"|".join(sorted(CAPITALISED))})|[^\W\d_])\.(?=\W+\w)
    | (?:[a-z]\.){{2,}} | ph\.d\.
    | \d+(?:[.,:/]\d+)+\w* | {_CLITIC} | can(?=not\b)
    | (?:(?:anti|co|e|ex|mid|multi|non|post|pre|pro|re|semi|vice)-)?{_LETTERS}
      (?:(?!{_CLITIC})(?:[&'@]|\.(?=(?:com|org|net|edu|gov)\b)){_LETTERS})* (?:-in-law\b)?
    | -{{2,}} | \.{{2,}} | \S""",
    re.IGNORECASE | re.VERBOSE,
)


class Words(NamedTuple):
    """Where each word is in the user's text, and how a model should see it."""

    starts: list[int]
    ends: list[int]
    forms: list[str]


def split_words(text: str) -> Words:
    """Words as the English treebanks cut them, whether or not the text was already tokenised."""
    plain = unescape(text)
    words = Words([], [], [])
    for found in _WORD.finditer(plain.translate(_AS_MODELS_READ)):
        start = found.start()
        while start and plain[start - 1] == " " != text[start - 1]:  # "(" stands for the whole of "-LRB-"
            start -= 1
        words.starts.append(start)
        words.ends.append(found.end())
        words.forms.append(found[0][:_MAX_WORD_LENGTH])
    return words._replace(forms=_recased(words.forms)) if plain.islower() else words


def _recased(forms: list[str]) -> list[str]:
    """Models lean on capitals, so give lower-cased text its own back: what is no common word is a name."""
    recased = [form if _is_common(form) else form.title() for form in forms]
    for at, pair in enumerate(pairwise(forms)):
        if is_name(*pair) and FUNCTION_WORDS.isdisjoint(pair):
            recased[at : at + 2] = map(str.title, pair)
    return [recased[0].title(), *recased[1:]]


@lru_cache(maxsize=2**16)
def _is_common(form: str) -> bool:
    last = form.rpartition("-")[2]
    return (
        not form[0].isalpha()
        or form == "n't"
        or (form != "i" and (last in FUNCTION_WORDS or bool(readings(last))))
    )


def parse_in_pieces(texts: Sequence[str], parse: Callable[[list[Words]], list[Parse]]) -> list[Parse]:
    """Parse each text through `parse`, which is never given an empty or an overlong sentence."""
    sentences = [split_words(text) for text in texts]
    pieces = [list(_pieces(words)) for words in sentences]
    every_piece = [piece for parts in pieces for piece in parts]
    parses = iter(parse(every_piece) if every_piece else [])
    return [
        _join(words, [next(parses) for _ in parts]) for words, parts in zip(sentences, pieces, strict=True)
    ]


def _pieces(words: Words) -> Iterator[Words]:
    start, count = 0, min(len(words.forms), MAX_PARSED_WORDS)
    while start < count:
        end = min(start + MAX_PIECE_WORDS, count)
        if end < count:
            pauses = range(end, start + MAX_PIECE_WORDS // 2, -1)
            end = next((at for stop in ".;," for at in pauses if words.forms[at - 1] == stop), end)
        yield Words(words.starts[start:end], words.ends[start:end], words.forms[start:end])
        start = end


def _join(words: Words, parts: list[Parse]) -> Parse:
    """One tree: every root after the first hangs from it."""
    whole = Parse(words.starts, words.ends, [], [], [], [], [])
    root = -1
    for part in parts:
        offset = len(whole.heads)
        root = part.heads.index(-1) if root < 0 else root
        for word, (head, arc) in enumerate(zip(part.heads, part.arcs, strict=True), offset):
            stray = head < 0 and word != root
            whole.heads.append(root if stray else head + offset)
            whole.arcs.append("parataxis" if stray else arc)
        whole.lemmas.extend(part.lemmas)
        whole.tags.extend(part.tags)
        whole.entities.extend(part.entities)
    for form in words.forms[len(whole.heads) :]:
        whole.lemmas.append(form.lower())
        whole.tags.append("X")
        whole.heads.append(-1)
        whole.arcs.append("root")
    return whole
