"""Surface patterns such as `HEAD *3 (founded|set up) by TAIL`, matched in linear time.

A candidate is marked: lower-cased, cut into words, and its mentions replaced by HEAD and TAIL. A
pattern becomes an RE2 expression over that, which runs only on the candidates that hold its rarest word.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark.engine.errors import InputError
from relmark.knowledge.text.folding import fold
from relmark.knowledge.text.records import Candidate

HEAD, TAIL = "HEAD", "TAIL"
MAX_GAP = 50
MAX_PATTERN_LENGTH = 2000
MAX_NESTING = 20
_SCANS_BEFORE_INDEXING = 3  # building the index costs about ten scans

_WORD = re.compile(r"'s\b|n't\b|\w+?(?=n't\b)|\w+|[^\w\s]")
# The same for most text, and three times as fast.
_PLAIN_WORD = re.compile(r"[a-z0-9_]+|'s\b|[^\s\x1c-\x1f]", re.ASCII)
_PIECE = re.compile(r"\\\S|\*\d*|[()|?]|[^\s\\*()|?]+")
_MENTION = re.compile(rf"\b({HEAD}|{TAIL})\b")


def words(text: str) -> list[str]:
    """The words that patterns see, the same whichever parser runs."""
    text = fold(text)
    return (_PLAIN_WORD if text.isascii() and "n't" not in text else _WORD).findall(text)


def mark(candidate: Candidate) -> list[str]:
    text, head, tail = candidate
    (first, opening), (second, closing) = sorted([(head, HEAD), (tail, TAIL)])
    before, between = text[: first.start], text[first.end : second.start]
    return [*words(before), opening, *words(between), closing, *words(text[max(first.end, second.end) :])]


def escape(word: str) -> str:
    """A word of a marked candidate, as a pattern that matches just that word."""
    return "\\" + word if word in ("\\", "*", "(", ")", "|", "?", "_") else word


@dataclass(frozen=True)
class Pattern:
    regex: str
    anchors: tuple[frozenset[str], ...]
    """Every match holds at least one word of each set."""


@lru_cache(maxsize=65536)
def compile_pattern(source: str) -> Pattern:
    if len(source) > MAX_PATTERN_LENGTH:
        raise InputError(f"a pattern may have at most {MAX_PATTERN_LENGTH} characters")
    pieces = _PIECE.findall(unicodedata.normalize("NFC", source))[::-1]
    pattern = _alternatives(pieces, 0)
    if pieces:
        raise InputError(f'the pattern "{source}" has a ")" with no "("', hint=r"Write \) for a bracket.")
    return Pattern(" " + pattern.regex, pattern.anchors)


def _alternatives(pieces: list[str], depth: int) -> Pattern:
    if depth > MAX_NESTING:
        raise InputError(f"a pattern may nest at most {MAX_NESTING} brackets deep")
    options = [_sequence(pieces, depth)]
    while pieces and pieces[-1] == "|":
        pieces.pop()
        options.append(_sequence(pieces, depth))
    if len(options) == 1:
        return options[0]
    longest = [max(option.anchors, key=_specificity) for option in options if option.anchors]
    anchors = (frozenset().union(*longest),) if len(longest) == len(options) else ()
    return Pattern(f"(?:{'|'.join(option.regex for option in options)})", anchors)


def _specificity(anchor: frozenset[str]) -> int:
    return min(0 if word in (HEAD, TAIL) else len(word) for word in anchor)


def _sequence(pieces: list[str], depth: int) -> Pattern:
    parts = []
    while pieces and pieces[-1] not in ("|", ")"):
        part = _part(pieces, depth)
        if pieces and pieces[-1] == "?":
            pieces.pop()
            part = Pattern(f"(?:{part.regex})?", ())
        parts.append(part)
    if not parts:
        raise InputError("a pattern or one of its alternatives is empty", hint='Write "word?" for a choice.')
    return Pattern("".join(part.regex for part in parts), tuple(a for part in parts for a in part.anchors))


def _part(pieces: list[str], depth: int) -> Pattern:
    piece = pieces.pop()
    if piece == "(":
        inner = _alternatives(pieces, depth + 1)
        if not pieces:
            raise InputError('a pattern has a "(" with no ")"', hint=r"Write \( for a bracket.")
        pieces.pop()
        return inner
    if piece == "?":
        raise InputError('a "?" in a pattern follows nothing', hint=r"Write \? for a question mark.")
    if piece == "_":
        return Pattern(r"[^ ]+ ", ())
    if piece == "*":
        return Pattern(r"(?:[^ ]+ )*", ())
    if piece.startswith("*"):
        if int(piece[1:]) > MAX_GAP:
            raise InputError(f"a gap may be at most {MAX_GAP} words", hint='A bare "*" has no limit.')
        return Pattern(rf"(?:[^ ]+ ){{0,{int(piece[1:])}}}", ())
    stretches = _MENTION.split(piece.removeprefix("\\"))
    literal = [word for part in stretches for word in ([part] if part in (HEAD, TAIL) else words(part))]
    regex = "".join(re.sub(r"([!-/:-@\[-^`{-~])", r"\\\1", word) + " " for word in literal)
    return Pattern(regex, tuple(frozenset([word]) for word in literal))


class PatternIndex:
    """Marked candidates, with the rows in which each word stands."""

    def __init__(self, marked: pa.Array) -> None:
        self.marked = marked
        self._searches = 0

    @classmethod
    def of(cls, candidates: Iterable[Candidate]) -> PatternIndex:
        return cls(pa.array([marked_text(mark(candidate)) for candidate in candidates], pa.string()))

    def find(self, source: str) -> NDArray[np.int64]:
        """The rows that the pattern matches, in order."""
        pattern, rows, marked = compile_pattern(source), np.arange(len(self.marked)), self.marked
        self._searches += 1
        if pattern.anchors and self._searches > _SCANS_BEFORE_INDEXING:
            postings = [[self._rows(word) for word in anchor] for anchor in pattern.anchors]
            rows = np.unique(np.concatenate(min(postings, key=lambda lists: sum(map(len, lists)))))
            marked = marked.take(rows)
        hits = pc.match_substring_regex(marked, pattern.regex)
        found: NDArray[np.int64] = rows[hits.to_numpy(zero_copy_only=False)]
        return found

    def _rows(self, word: str) -> NDArray[np.int64]:
        codes, bounds, rows = self._postings
        return rows[bounds[codes[word]] : bounds[codes[word] + 1]] if word in codes else rows[:0]

    @cached_property
    def _postings(self) -> tuple[dict[str, int], NDArray[np.int64], NDArray[np.int64]]:
        split = pc.split_pattern(self.marked, " ")
        coded = pc.list_flatten(split).dictionary_encode()
        entries = coded.indices.to_numpy().astype(np.int64) << 32 | pc.list_parent_indices(split).to_numpy()
        entries.sort()
        bounds = np.searchsorted(entries, np.arange(len(coded.dictionary) + 1) << 32)
        codes = {word: code for code, word in enumerate(coded.dictionary.to_pylist())}
        return codes, bounds, entries & 0xFFFFFFFF


def marked_text(marked: Sequence[str]) -> str:
    return f" {' '.join(marked)} "
