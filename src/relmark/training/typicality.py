"""How far the judged candidates stand for the rest of the corpus.

A random sample of a corpus may teach anything about it, even that nearly every pair is related. A few picked
sentences, beside raw text in which most pairs are not, may teach only about sentences like themselves.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.text.patterns import HEAD, TAIL

_MARGIN = 2  # words beyond each mention
_MOST_JUDGED = 3000
# A few examples that are unlike each other cannot show that anything unlike them is related. So this many
# imagined ones join them, each this like its nearest.
_IMAGINED, _IMAGINED_LIKENESS = 10, 0.5
_TYPICAL_SHARE, _LEAST_ROWS = 0.7, 30


@dataclass(frozen=True)
class Typicality:
    """`share` of the other candidates are of the kind that was judged, and the rows in `unlike` are not."""

    share: float
    unlike: NDArray[np.int64]
    typical: bool

    @classmethod
    def of(cls, judged: Shard, others: Shard) -> Typicality:
        """Were all the others of that kind, they would be as near a judged one as those are to each other."""
        count = min(len(judged), _MOST_JUDGED)
        if not (count and len(others)):
            return cls(0, np.arange(len(others)), False)
        vectors = _vectors(judged.table["marked"][:count].to_pylist() + others.table["marked"].to_pylist())
        cosines = (vectors @ vectors[:count].T).toarray()
        cosines[:count][judged.pairs[:count, None] == judged.pairs[:count]] = 0
        nearest = cosines.max(1).round(6)
        own, theirs = np.append(nearest[:count], [_IMAGINED_LIKENESS] * _IMAGINED), nearest[count:]
        bar = np.median(own)
        share = min(1.0, float((theirs >= bar).mean() / (own >= bar).mean()))
        unlike = np.flatnonzero((theirs < bar) & (theirs <= np.quantile(theirs, 1 - share)))
        return cls(share, unlike, share >= _TYPICAL_SHARE and min(count, len(others)) >= _LEAST_ROWS)


def _vectors(marked: list[str]) -> sparse.csr_array:
    """Unit vectors of the words, and pairs of words, from just before one mention to just after the other."""
    numbers: dict[object, int] = {}
    rows = []
    for text in marked:
        words = text.split()
        first, second = sorted((words.index(HEAD), words.index(TAIL)))
        near = words[max(0, first - _MARGIN) : second + 1 + _MARGIN]
        features = [*words[first + 1 : second], *pairwise(near), *pairwise(words[first : second + 1])]
        # The same words round swapped mentions say something else.
        rows.append([numbers.setdefault((words[first], feature), len(numbers)) for feature in features])
    columns = np.concatenate(rows)
    places = np.arange(len(rows)).repeat([len(row) for row in rows]), columns
    rarity = np.log1p(len(rows) / np.bincount(columns))
    vectors = sparse.csr_array((rarity[columns].astype(np.float32), places))
    return sparse.csr_array(vectors / np.sqrt((vectors * vectors).sum(1))[:, None])
