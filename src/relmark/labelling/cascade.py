"""The steps round the reader: a shortlist before it, and a larger model for what it leaves in doubt."""

import pyarrow as pa

from relmark.knowledge.cache import digest
from relmark.knowledge.evidence.source import Batch, EvidenceSource
from relmark.knowledge.predicates.definition import Predicate
from relmark.labelling.neural_source import StoredLayer, proposals
from relmark.neural.settings import PREDICATES

# Log-odds from the threshold, within which a label is read again. A fact's match has more evidence besides.
DOUBT, DOUBT_OF_A_MATCH = 0.8, 0.5
LIKELY_REACH = 0.55  # of the most that the reader could move a match. Further off, it hardly ever turns one
CHECKED = -2.5, 2.5  # the student's scores between which the reader checks it


class _Step(EvidenceSource):
    about, batch_size = "labels", 4096

    def __init__(self, layer: StoredLayer) -> None:
        self._layer, self.version = layer, digest(layer.version).hex()


class Shortlisting(_Step):
    name = "the shortlist"
    predicates = (Predicate("Shortlisted", ("cand", "rel"), "The candidate reads like the description."),)

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        kept = self._layer.loaded_layer.shortlist(
            batch.candidates, proposals(batch), batch.shard.knowledge.cache
        )
        return {"Shortlisted": pa.table({"cand": kept.rows, "rel": kept.relations})}


class Checking(_Step):
    name, predicates = "the reader", (PREDICATES["Entails"], PREDICATES["Read"])

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        return self._layer.loaded_layer.read(batch.candidates, proposals(batch), batch.shard.knowledge.cache)


class Rereading(_Step):
    name, predicates = "the larger reader", (PREDICATES["Reread"],)

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        cache = batch.shard.knowledge.cache
        return {"Reread": self._layer.loaded_layer.reread(batch.candidates, proposals(batch), cache)}


class Reversing(_Step):
    name, predicates = "the reader, backwards", (PREDICATES["ReadsBackwards"],)

    def compute(self, batch: Batch) -> dict[str, pa.Table]:
        cache = batch.shard.knowledge.cache
        return {
            "ReadsBackwards": self._layer.loaded_layer.reversed(batch.candidates, proposals(batch), cache)
        }
