"""Labelling a corpus of any size, in the memory of one shard."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relmark.job.loading import Job
from relmark.knowledge.cache import digest
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.progress import report
from relmark.knowledge.tables import to_bytes
from relmark.knowledge.text.records import Record
from relmark.labelling.labeler import Labeler, Outcome
from relmark.runs.record import RunWriter
from relmark.runs.summary import Summary
from relmark.scale.sorting import DiskSort
from relmark.scale.workers import Workers, workers_for

_ROWS = 10_000  # the most in a shard of a corpus that is not held whole. Each core takes one
# Facts such as TypesFit are about every relation, so memory follows rows times relations: 70 bytes for each.
_WIDEST_WHOLE, _WIDEST_SHARD = 10_000_000, 2_000_000


class Stream:
    """Feeds shards to the labeler and their outcomes to the writer, and keeps the account.

    `whole` gives the corpus as one shard, for when it is small or rules tie all of it together.
    """

    def __init__(self, job: Job, labeler: Labeler, writer: RunWriter, whole: Callable[[], Shard]) -> None:
        self._inputs, self._corpus = job.inputs, job.corpus
        self._labeler, self._writer, self._whole = labeler, writer, whole
        width = max(1, len(labeler.knowledge.schema.relations))
        self._rows = min(job.inputs.shard_size, _ROWS, max(1, _WIDEST_SHARD // width))
        self._is_small = job.corpus.fits_one_shard and job.corpus.load * width <= _WIDEST_WHOLE
        self._absent, self._rows_read = set(job.judgements.places), 0
        self._summary = Summary(
            rows=job.corpus.size + job.corpus.invalid,
            invalid=job.corpus.invalid,
            judged=len(self._absent),
            disputed=len(job.judgements.contradictions),
        )

    def label(self) -> Summary:
        corpus, scope, summary = self._corpus, self._labeler.scope, self._summary
        if scope == "corpus" or (self._is_small and not self._inputs.ray):
            self._write(self._keep(self._labeler.decide(self._whole())))
        else:
            with workers_for(self._labeler, self._inputs.ray) as workers:
                if scope == "pair":
                    self._label_by_pair(workers)
                else:
                    for read, outcome in workers.map(_label_records, corpus.shards(self._rows)):
                        self._note(read)
                        self._write(self._keep(outcome))
        summary.empty, summary.absent = summary.rows - summary.invalid - summary.used, len(self._absent)
        return summary

    def _label_by_pair(self, workers: Workers) -> None:
        """Sort the candidates so that each pair's fall in one shard, then sort the lines back."""
        size, folder = self._rows, self._inputs.cache_folder
        with DiskSort(folder, ["pair", "place"]) as candidates, DiskSort(folder, ["place", "rank"]) as lines:
            for read, table in workers.map(_find_candidates, self._corpus.shards(self._rows)):
                for column, before in (("record", self._rows_read), ("place", candidates.size)):
                    moved = pc.add(table[column], before)
                    table = table.set_column(table.column_names.index(column), column, moved)
                candidates.add(table)
                self._note(read)
            done = 0
            for outcome in workers.map(_label_candidates, _cut(candidates.sorted(size), "pair")):
                lines.add(self._keep(outcome).append_column("rank", pa.array(np.arange(len(outcome.lines)))))
                done += outcome.summary.candidates
                report("Labelling", done, candidates.size)
            for table in _cut(lines.sorted(size), "record"):
                self._write(table)

    def _note(self, rows: int) -> None:
        self._rows_read += rows
        if not self._is_small:
            report("Rows done", self._rows_read, self._corpus.size)

    def _keep(self, outcome: Outcome) -> pa.Table:
        self._summary.add(outcome.summary)
        self._absent -= outcome.judged
        self._writer.write_part(outcome.part, outcome.facts)
        return outcome.lines

    def _write(self, lines: pa.Table) -> None:
        self._summary.used += len(pc.unique(lines["record"]))
        self._writer.write_lines(lines["line"].combine_chunks())


def _label_records(labeler: Labeler, records: list[Record]) -> tuple[int, Outcome]:
    return len(records), labeler.decide(labeler.find(records))


def _find_candidates(labeler: Labeler, records: list[Record]) -> tuple[int, pa.Table]:
    return len(records), labeler.find(records).table


def _label_candidates(labeler: Labeler, table: pa.Table) -> Outcome:
    knowledge = labeler.knowledge
    return labeler.decide(Shard(table, digest(knowledge.version, to_bytes(table)).hex(), knowledge))


def _cut(tables: Iterable[pa.Table], column: str) -> Iterator[pa.Table]:
    """Tables in the same order, with their ends moved so that equal values of `column` stay together."""
    held = None
    for table in tables:
        table = table if held is None else pa.concat_tables([held, table])
        values = table[column].to_numpy()
        last = int(np.searchsorted(values, values[-1]))
        if last:
            yield table.slice(0, last).combine_chunks()
        held = table.slice(last)
    if held is not None:
        yield held.combine_chunks()
