"""What every run of the rounds shares, since no label has a say in it: sentences, bodies and their graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from relmark.knowledge.cache import Cache
from relmark.knowledge.text.patterns import PatternIndex, mark
from relmark.knowledge.text.records import Candidate
from relmark.neural.arrays import Floats, Ints
from relmark.neural.kgred import graph, inconsistency, matcher
from relmark.neural.kgred.mining import mine
from relmark.neural.pretrained.bundle import Pretrained
from relmark.neural.pretrained.encoder import Encodings
from relmark.neural.student.network import pooled
from relmark.neural.student.ridge import Scaler

_MOST_BODIES = 3000


@dataclass(frozen=True)
class Material:
    """`matches` is bodies by sentences. A body's features are the mean of its matches'."""

    encodings: Encodings
    scaler: Scaler
    sentences: Floats
    patterns: list[str]
    matches: sparse.csr_array
    bodies: Floats
    links: graph.Links
    labels: list[str]
    null: int | None
    label_links: graph.Links

    @classmethod
    def of(
        cls,
        candidates: Sequence[Candidate],
        encodings: Encodings,
        written: Iterable[str],
        labels: list[str],
        pretrained: Pretrained,
        cache: Cache,
    ) -> Material:
        """`written` are patterns that a person reviewed, which join the mined ones."""
        index, reader, null_label = PatternIndex.of(candidates), pretrained.reader, pretrained.schema.null
        found = {pattern: rows for pattern in written if len(rows := index.find(pattern))}
        found |= mine(candidates, index, _MOST_BODIES)
        bounds = np.cumsum([0, *map(len, found.values())])
        columns = np.concatenate([np.zeros(0, np.int64), *found.values()])
        shape = len(found), len(candidates)
        matches = sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), shape)

        features = pooled(encodings, np.arange(len(encodings)), matcher.parts)
        scaler = Scaler.fit(features)
        sentences = matcher.standardise(scaler, features)
        bodies = matches @ sentences / matches.sum(1)[:, None]
        marked = [mark(candidate) for candidate in candidates]
        spoken = [graph.body_sentence([marked[row] for row in rows[:50]]) for rows in found.values()]
        # Each edge costs a reading, and only the generator makes much of them.
        most = 1 if pretrained.settings.generator == "none" else graph.NEIGHBOURS
        links = graph.link(spoken, bodies, reader, cache, most)
        null = labels.index(null_label) if null_label in labels else None
        relations = [None if label == null_label else pretrained.relation(label) for label in labels]
        label_links = graph.link_labels(relations, reader, cache)
        return cls(
            encodings, scaler, sentences, list(found), matches, bodies, links, labels, null, label_links
        )

    def matched(self, body: int) -> Ints:
        rows: Ints = self.matches.indices[self.matches.indptr[body] : self.matches.indptr[body + 1]]
        return rows

    @cached_property
    def support(self) -> Ints:
        return np.asarray(np.diff(self.matches.indptr))

    @cached_property
    def contrasted(self) -> list[Floats]:
        """Contrastive vectors of the bodies, and of the sentences."""
        vectors = inconsistency.contrastive(
            np.vstack([self.bodies, self.sentences]), np.random.default_rng(0)
        )
        return np.split(vectors, [len(self.bodies)])
