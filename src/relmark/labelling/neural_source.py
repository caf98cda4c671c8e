"""The neural layer in stored form. torch is imported only when the cache lacks an answer."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
import pyarrow as pa
import safetensors.numpy

from relmark import neural
from relmark.knowledge.cache import digest
from relmark.knowledge.entities.documents import candidates_of
from relmark.knowledge.evidence.shard import Shard, code_version
from relmark.knowledge.tables import pack_tables, unpack_tables
from relmark.knowledge.text.records import Candidate, Mention
from relmark.neural.values import Findings

if TYPE_CHECKING:
    from numpy.typing import NDArray


def neural_version() -> str:
    return code_version(Path(neural.__file__).parent)


@dataclass(frozen=True)
class NeuralEvidence:
    """`state` is JSON and `tensors` safetensors. `held_out` has the judged candidates' out-of-fold scores."""

    state: bytes
    tensors: bytes
    held_out: dict[str, pa.Table] = field(default_factory=dict)

    @cached_property
    def findings(self) -> Findings:
        return Findings.from_state(self._state["layer"])

    @property
    def predicates(self) -> list[str]:
        """The scores that this layer gives a knowledge base's proposals."""
        return list(self._state["predicates"])

    def example(self, row: int) -> Candidate:
        """A candidate that the findings refer to."""
        text, head, tail = self._state["examples"][str(row)]
        return Candidate(text, Mention(*head), Mention(*tail))

    def scores(self, shard: Shard, asked: pa.Table | None = None) -> dict[str, pa.Table]:
        """The shard's neural facts. Of the knowledge base's proposals, only the `asked` are scored."""
        knowledge = shard.knowledge
        rows, relations = proposals(shard) if asked is None else _columns(asked)

        def compute() -> bytes:
            layer = self._layer
            return pack_tables(
                layer.facts(
                    list(candidates_of(shard.table)),
                    (rows, relations) if knowledge.kb else None,
                    knowledge.cache,
                )
            )

        key = self._version, shard.key, knowledge.schema, rows, relations
        return unpack_tables(knowledge.cache.one("scores", key, compute))

    @cached_property
    def _version(self) -> str:
        return digest(neural_version(), self.state, self.tensors).hex()

    @cached_property
    def _state(self) -> dict[str, Any]:
        state: dict[str, Any] = orjson.loads(self.state)
        return state

    @cached_property
    def _layer(self) -> neural.NeuralLayer:
        return neural.NeuralLayer.from_state(self._state["layer"], safetensors.numpy.load(self.tensors))


def proposals(shard: Shard) -> tuple[NDArray[np.int32], list[str]]:
    return _columns(shard.facts({"InKB": ()})["InKB"])


def _columns(labels: pa.Table) -> tuple[NDArray[np.int32], list[str]]:
    return np.ascontiguousarray(labels["cand"].to_numpy()), labels["rel"].to_pylist()
