"""Mines rule bodies: the longest common subsequences of sentences, near their mentions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from relmark.knowledge.patterns import HEAD, TAIL, PatternIndex, escape, mark
from relmark.knowledge.records import Candidate
from relmark.neural.ridge import Ints

Body = tuple[tuple[str, int], ...]
"""Each word, with the most words that may be skipped before it."""

_MOST_BETWEEN = 14
_GAPS = (0, 3, 8)  # few sizes, so that like bodies fall together; a longer gap says too little
_PARTNERS = 2
_LEVELS = 2  # subsequences of sentences, then of those
_TRIED = 5  # bodies matched against the corpus, for each that is kept
_NEGATIONS = frozenset(["not", "n't", "never", "no", "nor", "without"])
_COMMON_SHARE = 0.03  # a word in more sentences than this says little about a relation


def mine(candidates: Sequence[Candidate], index: PatternIndex, most: int) -> dict[str, Ints]:
    """Up to `most` patterns, each with the rows of `index` that it matches. No two match the same rows."""
    marked = [mark(candidate) for candidate in candidates]
    holding = Counter(word for words in marked for word in set(words))
    common = {word for word, count in holding.items() if count > max(_COMMON_SHARE * len(marked), 10)}
    buckets: dict[object, Counter[Body]] = defaultdict(Counter)
    for (_, head, tail), words in zip(candidates, marked, strict=True):
        if body := near_mentions(words, common):
            negated = any(word in _NEGATIONS for word, _ in body)
            buckets[head.type, tail.type, head < tail, negated][body] += 1

    found: Counter[Body] = Counter()
    for level in buckets.values():
        found.update({body: count - 1 for body, count in level.items() if count > 1})
        for _ in range(_LEVELS):
            level = Counter(filter(None, (common_body(*pair) for pair in _partners(level))))
            found.update(level)

    least = 3 if len(candidates) >= 1000 else 2
    by_rows: dict[bytes, tuple[str, Ints]] = {}
    for body in sorted((body for body, _ in found.most_common(_TRIED * most)), key=_looseness):
        rows = index.find(pattern := as_pattern(body))
        if len(rows) >= least:
            by_rows.setdefault(rows.tobytes(), (pattern, rows))
    return dict(sorted(by_rows.values(), key=lambda rule: -_worth(*rule, common))[:most])


def near_mentions(words: list[str], common: set[str]) -> Body | None:
    """From one mention to the other, with the word on either side unless it is a common one."""
    first, last = sorted((words.index(HEAD), words.index(TAIL)))
    if last - first - 1 > _MOST_BETWEEN:
        return None
    start = first - (first > 0 and words[first - 1] not in common)
    end = last + (last + 1 < len(words) and words[last + 1] not in common)
    return tuple((word, 0) for word in words[start : end + 1])


def common_body(left: Body, right: Body) -> Body | None:
    """A body that matches whatever either does, if it keeps both mentions and says something more."""
    blocks = LCSseq.editops([word for word, _ in left], [word for word, _ in right]).as_matching_blocks()
    shared = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    body = [(left[shared[0][0]][0], 0)] if shared else []
    for (a, b), (next_a, next_b) in pairwise(shared):
        skipped = max(_reach(left[a + 1 : next_a + 1]), _reach(right[b + 1 : next_b + 1]))
        if skipped > _GAPS[-1]:
            return None
        body.append((left[next_a][0], next(gap for gap in _GAPS if gap >= skipped)))
    words = [word for word, _ in body]
    informative = len(body) > 2 or not any(gap for _, gap in body)
    return tuple(body) if HEAD in words and TAIL in words and informative else None


def as_pattern(body: Body) -> str:
    return " ".join(f"*{gap} {escape(word)}" if gap else escape(word) for word, gap in body)


def _reach(stretch: Body) -> int:
    """The most words that can come before the last of these."""
    return sum(gap + 1 for _, gap in stretch) - 1


def _partners(bodies: Iterable[Body]) -> Iterator[tuple[Body, Body]]:
    """For each word of a body, a few bodies of like length that share it. All pairs would be billions."""
    sharing = defaultdict(list)
    for body in sorted(bodies, key=len):
        for word in dict.fromkeys(word for word, _ in body if word not in (HEAD, TAIL)):
            sharing[word].append(body)
    for alike in sharing.values():
        for distance in range(1, _PARTNERS + 1):
            yield from zip(alike, alike[distance:], strict=False)


def _looseness(body: Body) -> tuple[int, int]:
    return sum(gap for _, gap in body), len(body)


def _worth(pattern: str, rows: Ints, common: set[str]) -> float:
    """Support counts for less when every word is a common one, since such a body is seldom precise."""
    telling = any(word.isalpha() and word not in common for word in pattern.split())
    return float(len(rows) if telling or "*" not in pattern else len(rows) ** 0.4)
