"""The interface of everything that gives the network facts."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import pyarrow as pa

from relmark.knowledge.entities.tables import candidates_of
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.predicates.context import Context
from relmark.knowledge.predicates.definition import Predicate
from relmark.knowledge.text.records import Candidate

NO_LABELS = pa.schema({"cand": pa.int32(), "rel": pa.string()}).empty_table()


@dataclass(frozen=True)
class Batch:
    """Candidates to give facts about. A fact names a candidate by its position here, from 0.

    Attributes:
        wanted: the predicates to compute.
        labels: for a source about labels, the proposed ones, as the columns `cand` and `rel`.
    """

    shard: Shard
    wanted: Collection[str]
    labels: pa.Table

    def __len__(self) -> int:
        return len(self.shard)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Each has `text`, `head` and `tail`; a mention has `start`, `end`, `name` and `type`."""
        return list(candidates_of(self.shard.table))

    @cached_property
    def contexts(self) -> list[Context]:
        """The same, with words, types and parses, as a `@predicate` function gets them."""
        return self.shard.contexts()


class EvidenceSource(ABC):
    """A model, or any code, that gives facts about many candidates at once. Rules then weigh those facts.

    Attributes:
        name: tells this source from the others of a job.
        version: results are cached under it, so change it whenever they would change. None caches nothing.
        predicates: what it gives facts for.
        about: "candidates"; or "labels", to be shown just the candidates that have proposed labels, with
            those labels; or "both", to be shown every candidate, with the labels of those that have any.
        batch_size: the most candidates in a batch. Each one's facts are cached apart, so they must not depend
            on the rest of the batch. None is for cheap sources, which see and cache a whole shard at once.
    """

    name: str
    version: str | None = None
    predicates: Sequence[Predicate]
    about: Literal["candidates", "labels", "both"] = "candidates"
    batch_size: int | None = 256

    @abstractmethod
    def compute(self, batch: Batch) -> Mapping[str, Any]:
        """The facts about a batch: for each predicate, an Arrow table, a data frame or a dict of columns.

        The columns are the predicate's arguments in order, and then the value if it is real-valued.
        """

    @property
    def learns(self) -> bool:
        return type(self).fit is not EvidenceSource.fit

    def fit(self, batch: Batch, truth: Sequence[bool]) -> bytes:
        """Optional: learn from the judged `batch.labels`, and return what was learned, for `loaded`.

        It is saved with the model. `fit` is also run on folds, so that the weights of the rules are learned
        from facts that owe nothing to a candidate's own verdict.
        """
        raise NotImplementedError

    def loaded(self, learned: bytes) -> Self:
        """Needed with `fit`: a copy of this source that uses what was learned."""
        raise NotImplementedError(f"{self.name} has `fit`, so it needs `loaded` too")
