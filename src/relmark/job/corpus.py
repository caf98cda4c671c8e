"""A corpus, checked in full before any slow work and then read a shard at a time."""

import heapq
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import orjson
import xxhash

from relmark.engine.errors import InputError, InputErrors, Location
from relmark.engine.files.disk import write_text
from relmark.job.inputs import Source, readable
from relmark.knowledge.formats import read_records
from relmark.knowledge.progress import log, report
from relmark.knowledge.schema import NULL_LABELS
from relmark.knowledge.text.records import Record

SAMPLE_SIZE = 20_000  # rows of the corpus that training looks at
SMALL_SAMPLE = 5000  # those for estimates that every run makes
_FAULTS_SHOWN = 10


@dataclass
class BadRows:
    """Rows that could not be read. Unless `skip` is set, they stop the run."""

    skip: bool
    rows: list[tuple[InputError, str]] = field(default_factory=list)

    def add(self, error: InputError, row: str) -> None:
        self.rows.append((error, row))

    def check(self) -> None:
        if self.rows and not self.skip:
            count = f"{len(self.rows):,} bad row{'s' * (len(self.rows) > 1)}"
            total = InputError(count, hint="Mend them, or set them aside with --skip-invalid.")
            raise InputErrors([*(error for error, _ in self.rows[:_FAULTS_SHOWN]), total])

    def write(self, path: Path, tidy: bool = True) -> None:
        """With no bad rows, `tidy` removes the file of an earlier run that had some."""

        def line(error: InputError, row: str) -> str:
            where = error.location or Location("")
            fault = {"file": where.file, "line": where.line, "reason": error.cause, "row": row}
            return orjson.dumps(fault).decode() + "\n"

        if self.rows:
            write_text(path, "".join(line(*bad) for bad in self.rows))
            log.warning("Bad rows set aside in %s: %d", path, len(self.rows))
        elif tidy and _holds_bad_rows(path):
            path.unlink(missing_ok=True)


def _holds_bad_rows(path: Path) -> bool:
    """A file of the user's may have the same name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(rb'\{"file":".*?","line":\d+,"reason":', file.read(8192)))


class Corpus:
    """Memory holds one shard, whatever the size of the corpus."""

    def __init__(self, source: Source, format: str | None, shard_size: int, bad: BadRows) -> None:
        self._source, self._format, self._shard_size = readable(source), format, shard_size
        self.size = self.load = 0
        self.all_parsed = self.all_candidates = True
        self.distant = False
        self.triples: dict[tuple[str, str, str], None] = {}
        self._first_shard: list[Record] = []
        bad_before = len(bad.rows)
        for record in read_records(self._source, format=format, on_invalid=bad.add, announce=True):
            self._note(record)
            self.size, self.load = self.size + 1, self.load + record.weight
            if self.fits_one_shard:
                self._first_shard.append(record)
            if self.size % 100_000 == 0:
                report("Checking rows", self.size)
        self.invalid = len(bad.rows) - bad_before
        if not self.fits_one_shard:
            self._first_shard = []

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.shards())

    def sample(self, seed: int, rows: int = SAMPLE_SIZE) -> list[Record]:
        """The rows whose content has the lowest hashes, so that their order has no say."""

        def rank(record: Record) -> int:
            spans = hash((record.head[:2], record.tail[:2])) if record.head and record.tail else 0
            return _hash(record, seed) ^ (spans & 0xFFFFFFFFFFFFFFFF)

        if self.load <= rows:
            return list(self)
        return heapq.nsmallest(max(1, rows * self.size // self.load), self, key=rank)

    @property
    def fits_one_shard(self) -> bool:
        return self.load <= self._shard_size or self.size <= 1

    def shards(self, most: int = sys.maxsize) -> Iterator[list[Record]]:
        if self.fits_one_shard and self.load <= most:
            yield self._first_shard
            return
        again = read_records(self._source, format=self._format, on_invalid=lambda *_: None)
        records, read = iter(self._first_shard) if self.fits_one_shard else again, 0
        while shard := list(_as_many(records, min(self._shard_size, most))):
            read += len(shard)
            yield shard
        if read != self.size:
            raise InputError(
                f"the corpus had {self.size:,} rows when it was checked, and {read:,} when it was labelled",
                hint="A corpus larger than one shard is read twice: give a file that does not change.",
            )

    def _note(self, record: Record) -> None:
        self.all_parsed &= record.parse is not None
        self.all_candidates &= record.head is not None
        if record.relations and record.head and record.tail and record.correct is not False:
            self.distant |= record.distant
            for relation in record.relations:
                if relation not in NULL_LABELS:
                    self.triples[record.head.name, relation, record.tail.name] = None
        elif marked := record.annotations:
            for fact in marked.facts or ():
                head, tail = (e.id or e.mentions[0].name for e in (marked.entities[n] for n in fact[:3:2]))
                self.triples[head, fact.relation, tail] = None


def _hash(record: Record, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(record.text.encode(), seed)


def _as_many(records: Iterator[Record], rows: int) -> Iterator[Record]:
    """From half as many. Content says where a shard ends, so a row that is added moves only a few ends."""
    taken = 0
    for record in records:
        yield record
        taken += (weight := record.weight)
        if taken >= rows or (2 * taken > rows and 4 * weight > _hash(record) % rows):
            return
