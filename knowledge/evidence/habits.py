"""What a corpus shows of each relation with no labels: how its matches tend to be worded.

A relation whose two ends often stand side by side is one that writers state without a verb. A word that
recurs in one relation's matches, and not in the others', is likely to be how they state it.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Self

import orjson
import pyarrow as pa

from relmark.knowledge.cache import digest
from relmark.knowledge.entities.tables import LIKENESSES
from relmark.knowledge.evidence.shard import Shard, code_version
from relmark.knowledge.evidence.source import Batch, EvidenceSource
from relmark.knowledge.predicates.definition import Predicate
from relmark.knowledge.predicates.surface import adjoins
from relmark.knowledge.tables import from_rows
from relmark.knowledge.text.patterns import HEAD, TAIL

_BY_RELATION = ("cand", "rel")
_IMAGINED = 10  # ordinary matches that join each relation's, so that a few say little
_USUALLY_TIGHT = 0.2  # the share of all matches whose mentions adjoin
_LEAST_PAIRS = 4  # of entities, in whose matches a word must recur
_LEAST_LIFT, _MOST_LIFT = 0.5, 2.0  # log of how many times commoner it is there
_SHORT = 8  # words between the mentions; of more, only those beside them count

PREDICATES = tuple(
    Predicate(name, _BY_RELATION, description, real_valued=True)
    for name, description in {
        "Attested": "For a fact: from 0 to 1, as the corpus has more matches of its relation.",
        "OftenTight": "For a fact: how much more often than usual its relation's matches stand side by side.",
        "RecurringWord": "For a fact: from 0 to 1, as a word here is typical of its relation's matches.",
    }.items()
)


class Habits(EvidenceSource):
    """`learned` is JSON: for each relation, two numbers and its words' checksums. So it quotes no text."""

    name, batch_size, predicates = "the corpus", None, PREDICATES

    def __init__(self, learned: bytes) -> None:
        self.learned, self.version = learned, digest(code_version(), learned).hex()

    @classmethod
    def of(cls, sample: Shard) -> Self:
        tight, words = defaultdict[str, list[bool]](list), defaultdict[str, Counter[int]](Counter)
        seen: dict[tuple[str, int], set[int]] = defaultdict(set)
        pairs = sample.table["pair"].to_pylist()
        for row, relations, marked in _matches(sample):
            words_of, wording = marked.split(), set(_wording(marked))
            first, second = sorted((words_of.index(HEAD), words_of.index(TAIL)))
            between = words_of[first + 1 : second]
            for relation in relations:
                tight[relation].append(adjoins(between))
                words[relation].update(wording - seen[relation, pairs[row]])  # a pair's news repeats itself
                seen[relation, pairs[row]] |= wording
        sizes, everywhere = Counter(relation for relation, _ in seen), Counter[int]()
        for counts in words.values():
            everywhere.update(counts)

        def lift(relation: str, word: int) -> float:
            count, usual = words[relation][word], 2 * everywhere[word] / len(seen)
            own = (count - 1 + usual) / (sizes[relation] + 2)
            return math.log(own / ((everywhere[word] - count + usual) / (len(seen) - sizes[relation] + 2)))

        learned = {}
        for relation, close in sorted(tight.items()):
            lifts = {w: lift(relation, w) for w, n in sorted(words[relation].items()) if n >= _LEAST_PAIRS}
            learned[relation] = (
                round((len(close) - 1) / (len(close) + _IMAGINED), 2),
                round((sum(close) - _USUALLY_TIGHT * len(close)) / (len(close) + _IMAGINED), 2),
                [
                    (w, round(min(1, value / _MOST_LIFT), 2))
                    for w, value in lifts.items()
                    if value > _LEAST_LIFT
                ],
            )
        return cls(orjson.dumps(learned))

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        learned = {name: (a, b, dict(words)) for name, (a, b, words) in orjson.loads(self.learned).items()}
        facts: tuple[list[Any], ...] = [], [], []
        for row, relations, marked in _matches(batch.shard):
            for relation in filter(learned.__contains__, relations):
                attested, tight, words = learned[relation]
                facts[0].append((row, relation, attested))
                facts[1].append((row, relation, tight))
                if words and (lift := max(filter(None, map(words.get, _wording(marked))), default=0)):
                    facts[2].append((row, relation, lift))
        return {p.name: from_rows(p.columns, rows) for p, rows in zip(PREDICATES, facts, strict=True)}


def _matches(shard: Shard) -> Iterator[tuple[int, list[str], str]]:
    columns = (shard.table[name].to_pylist() for name in (*LIKENESSES, "marked"))
    for row, (exact, short, approximate, marked) in enumerate(zip(*columns, strict=True)):
        if relations := exact + short + approximate:
            yield row, relations, marked


def _wording(marked: str) -> Iterator[int]:
    """The words between the mentions, all of them together, and the word on each side of each mention."""
    words = marked.split()
    first, second = sorted((words.index(HEAD), words.index(TAIL)))
    between, order = words[first + 1 : second], words[first]
    found = [order + word for word in (between if len(between) <= _SHORT else between[:3] + between[-3:])]
    spans = (
        (first - 1, first),
        (first, first + 1),
        (second - 1, second),
        (second, second + 1),
        (first, second),
    )
    found += [" ".join(words[max(0, start) : end + 1]) for start, end in spans if end - start < _SHORT]
    return map(zlib.crc32, map(str.encode, found))
