"""Mines rule bodies: the longest common subsequences of sentences, near their mentions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise

from rapidfuzz.distance import LCSseq

from relmark.knowledge.text.patterns import HEAD, TAIL, PatternIndex, escape, mark
from relmark.knowledge.text.records import Candidate
from relmark.neural.arrays import Ints

Body = tuple[tuple[str, int], ...]
"""Each word's stem, with the most words that may be skipped before it."""

_MOST_BETWEEN = 14
_GAPS = (0, 4)  # few sizes, so that like bodies fall together; a longer gap says too little
_PARTNERS = 3
_LEVELS = 2  # subsequences of sentences, then of those
_LOOSE = 4
_LEAST_SUPPORT = 2
_SAME = 0.8  # the overlap at which two bodies count as one
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_TRIED = 4  # bodies matched against the corpus, for each that is kept
_NEGATIONS = frozenset(["not", "n't", "never", "no", "nor", "without"])
_COMMON_SHARE = 0.03  # a word in more sentences than this says little about a relation


def mine(candidates: Sequence[Candidate], index: PatternIndex, most: int) -> dict[str, Ints]:
    """Up to `most` patterns, each with the rows of `index` that it matches. No two match much the same."""
    marked = [mark(candidate) for candidate in candidates]
    stems = {word: stem(word) for word in sorted({word for words in marked for word in words})}
    forms = defaultdict(list)
    for word, shared in stems.items():
        forms[shared].append(word)
    marked = [[stems[word] for word in words] for words in marked]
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

    # With wide gaps and nothing but common words, a body is seldom precise.
    bodies = [
        body for body, _ in found.most_common() if _looseness(body) <= _LOOSE or _rare_words(body, common)
    ]
    bodies = sorted(bodies[: _TRIED * most], key=lambda body: (_looseness(body), len(body)))
    patterns = (as_pattern(body, forms) for body in bodies)
    distinct = _distinct(((pattern, index.find(pattern)) for pattern in patterns), len(candidates))
    return dict(sorted(distinct, key=lambda rule: -len(rule[1]))[:most])


def stem(word: str) -> str:
    """Crude, but a wrong merger only makes a body that no vote will accept."""
    return "the" if word in ("a", "an") else _ENDING.sub("", word) if word.isalpha() else word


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


def as_pattern(body: Body, forms: Mapping[str, list[str]]) -> str:
    """`forms` are the words that each stem stands for."""
    pieces = []
    for shared, gap in body:
        options = "|".join(map(escape, forms[shared]))
        pieces += [f"*{gap}"] * bool(gap) + [f"({options})" if len(forms[shared]) > 1 else options]
    return " ".join(pieces)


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


def _distinct(rules: Iterable[tuple[str, Ints]], row_count: int) -> Iterator[tuple[str, Ints]]:
    """Those with enough support that do not nearly repeat an earlier one's matches."""
    sizes: list[int] = []
    matching: list[list[int]] = [[] for _ in range(row_count)]
    for pattern, rows in rules:
        shared = Counter(chain.from_iterable(matching[row] for row in rows))
        repeats = any(both > _SAME * (sizes[other] + len(rows) - both) for other, both in shared.items())
        if len(rows) >= _LEAST_SUPPORT and not repeats:
            for row in rows:
                matching[row].append(len(sizes))
            sizes.append(len(rows))
            yield pattern, rows


def _looseness(body: Body) -> int:
    return sum(gap for _, gap in body)


def _rare_words(body: Body, common: set[str]) -> bool:
    return any(word.isalpha() and word not in common for word, _ in body)
