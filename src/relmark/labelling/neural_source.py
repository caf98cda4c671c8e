"""The neural layer in stored form, as a source. torch is imported only when the cache lacks an answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import orjson
import pyarrow as pa
import safetensors.numpy

from relmark import neural
from relmark.knowledge.cache import digest
from relmark.knowledge.evidence.shard import code_version
from relmark.knowledge.evidence.source import Batch, EvidenceSource
from relmark.knowledge.predicates.definition import Predicate
from relmark.knowledge.text.records import Candidate, Mention
from relmark.neural.scores import Pairs
from relmark.neural.settings import PREDICATES
from relmark.neural.values import Findings, UnseenScores


def neural_version(*models: str) -> str:
    """Of the code, and of any of these models that is a folder, which can change under the same name."""
    files = sorted(file for name in models for file in Path(name).glob("*"))
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return digest(code_version(Path(neural.__file__).parent), stamps).hex()


@dataclass(frozen=True)
class NeuralSource(EvidenceSource):
    """`state` is JSON and `tensors` safetensors. The student proposes the relations that are `opened`.

    With `unseen`, the JSON of `UnseenScores`, a judged candidate gets scores that owe nothing to its labels.
    """

    state: bytes
    tensors: bytes
    opened: Sequence[str] = ()
    unseen: bytes = b"{}"

    name = "the neural layer"
    batch_size = 4096  # enough to fill the models' batches with sentences of one length

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        settings = self._state["layer"]["settings"]
        code = neural_version(settings["encoder"], settings["entailment_model"])
        return digest(code, self.state, self.tensors, self.proposes, self.unseen).hex()

    @property
    def predicates(self) -> list[Predicate]:  # type: ignore[override]
        layer = self._state["layer"]
        parts = {
            "Entails": layer["settings"]["entailment"],
            "Classifier": layer["classifier"],
            "Verifier": layer["verifier"],
            "Matcher": layer["discovery"] and layer["discovery"]["matcher"],
            "Discovered": layer["discovery"],
        }
        return [PREDICATES[name] for name, part in parts.items() if part]

    @property
    def about(self) -> Literal["labels", "both"]:  # type: ignore[override]
        return "both" if self.proposes else "labels"

    @property
    def knows(self) -> list[str]:
        """The labels that the student has learned."""
        layer = self._state["layer"]
        matching = layer["discovery"] if layer["discovery"] and layer["discovery"]["matcher"] else None
        return list((layer["classifier"] or matching or {}).get("labels", ()))

    @property
    def proposes(self) -> list[str]:
        return [name for name in self.knows if name in self.opened]

    @cached_property
    def findings(self) -> Findings:
        return Findings.from_state(self._state["layer"])

    def example(self, row: int) -> Candidate:
        """A candidate that the findings refer to."""
        text, head, tail = self._state["examples"][str(row)]
        return Candidate(text, Mention(*head), Mention(*tail))

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        proposed = Pairs(batch.labels["cand"].to_numpy(), batch.labels["rel"].to_pylist())
        cache, unseen = batch.shard.knowledge.cache, UnseenScores(**orjson.loads(self.unseen))
        facts = self._layer.facts(batch.candidates, proposed, self.proposes, cache, unseen)
        return {name: table for name, table in facts.items() if name in batch.wanted}

    @cached_property
    def _state(self) -> dict[str, Any]:
        state: dict[str, Any] = orjson.loads(self.state)
        return state

    @cached_property
    def _layer(self) -> neural.NeuralLayer:
        return neural.NeuralLayer.from_state(self._state["layer"], safetensors.numpy.load(self.tensors))
