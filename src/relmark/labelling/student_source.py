"""The student in stored form, and as a source. torch is imported only when the cache lacks an answer."""

from collections.abc import Sequence
from compression import zstd
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark import neural
from relmark.knowledge.cache import Cache, digest
from relmark.knowledge.entities.scoring import LEAST_ODDS
from relmark.knowledge.evidence.source import Batch, EvidenceSource
from relmark.knowledge.text.excerpts import Excerpt
from relmark.labelling.neural_source import StoredLayer, neural_version
from relmark.neural.scores import LIMIT
from relmark.neural.settings import PREDICATES

_BATCH = 64  # excerpts
_STEP = 1 / 16  # of a stored score. It hides the last bits, which differ with what else was in the batch


@dataclass(frozen=True)
class StoredStudent:
    """`state` is JSON and `tensors` safetensors."""

    state: bytes
    tensors: bytes

    @classmethod
    def of(cls, student: neural.Student, values: Sequence[str]) -> StoredStudent:
        state, tensors = student.stored()
        return cls(orjson.dumps(state | {"values": values}), tensors)

    def __reduce__(self) -> tuple[type[StoredStudent], tuple[bytes, bytes]]:
        return StoredStudent, (self.state, self.tensors)  # a worker loads its own models

    @cached_property
    def version(self) -> str:
        return digest(neural_version(self._state["encoder"]["name"]), self.state, self.tensors).hex()

    @property
    def relations(self) -> Sequence[str]:
        return list(self._state["relations"])

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(self._state["values"])

    def score(self, excerpts: Sequence[Excerpt], cache: Cache) -> list[NDArray[np.float32]]:
        def compute(missing: list[Excerpt]) -> list[bytes]:
            steps = (odds.clip(LEAST_ODDS, LIMIT) / _STEP for odds in self._loaded.score(missing, cache))
            return [zstd.compress(each.round().astype(np.int8).tobytes()) for each in steps]

        ordered = sorted(range(len(excerpts)), key=lambda row: len(excerpts[row].text))  # fuller batches
        found = cache.each("student", self.version, [excerpts[row] for row in ordered], compute, _BATCH)
        entries, width = (found[place] for place in np.argsort(ordered)), len(self.relations)
        steps = (np.frombuffer(zstd.decompress(entry), np.int8).reshape(-1, width) for entry in entries)
        return [each * np.float32(_STEP) for each in steps]

    @cached_property
    def _loaded(self) -> neural.Student:
        return neural.Student.from_stored(self._state, self.tensors)

    @cached_property
    def _state(self) -> dict[str, Any]:
        state: dict[str, Any] = orjson.loads(self.state)
        return state


class StudentSource(EvidenceSource):
    """The scores are a column of the shard already. The reader that checks them is the `layer`'s."""

    name, about, batch_size, predicates = "the student", "both", None, (PREDICATES["StudentScore"],)

    def __init__(self, layer: StoredLayer) -> None:
        self.layer = layer

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        lists = batch.shard.table["scores"].combine_chunks()
        relations, values = lists.flatten().flatten()
        rows = pc.list_parent_indices(lists).cast(pa.int32())
        scored = pa.table({"cand": rows, "rel": relations, "value": values})
        floor = pa.repeat(pa.scalar(LEAST_ODDS, pa.float32()), len(batch.labels))
        both = pa.concat_tables([scored, batch.labels.append_column("value", floor)])
        return {
            "StudentScore": both.group_by(["cand", "rel"], use_threads=False).aggregate([("value", "max")])
        }
