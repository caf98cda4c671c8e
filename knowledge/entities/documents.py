"""From records to a table of candidates, each linked to the knowledge base."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
import xxhash

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.entities.kb import KnowledgeBase, Link
from relmark.knowledge.entities.recognise import Sighting, find_mentions
from relmark.knowledge.entities.types import with_coarse
from relmark.knowledge.parsers import Parser, cached_parses
from relmark.knowledge.progress import report
from relmark.knowledge.text.folding import fold
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.patterns import HEAD, TAIL, mark, marked_text
from relmark.knowledge.text.records import Candidate, Mention, Record
from relmark.knowledge.text.sentences import split_sentences
from relmark.knowledge.text.tree import path_between

MAX_UNLINKED_DISTANCE = 150  # characters between two mentions that no fact links; further pairs are noise

_STRINGS = pa.list_(pa.string())
COLUMNS = pa.schema(
    {
        "id": pa.string(),
        "key": pa.int64(),  # of the text and the spans: how a verdict finds its candidate
        "pair": pa.int64(),  # of the two entities
        "record": pa.int64(),  # the number of the record that it comes from
        "place": pa.int64(),  # its own number, in input order
        "found": pa.bool_(),  # in raw text, rather than given
        "text": pa.string(),
        **{f"{end}_{part}": pa.int32() for end in ("head", "tail") for part in ("start", "end")},
        **{f"{end}_name": pa.string() for end in ("head", "tail")},
        **{f"{end}_types": _STRINGS for end in ("head", "tail")},
        **dict.fromkeys(("exact", "short", "approximate", "reversed"), _STRINGS),  # relations in the KB
        "marked": pa.string(),
        "distance": pa.int32(),  # in words
        "path": pa.string(),
        "parse": pa.binary(),  # only where the record brought its own
        "row": pa.binary(),  # the output row as JSON, without its label
    }
)


def candidate_key(text: str, head: Mention, tail: Mention) -> int:
    """Blind to case, spacing and style of quote, which a verdict's trip through a spreadsheet can change."""
    for position, sign in sorted(zip((*head[:2], *tail[:2]), "\1\2\3\4", strict=True), reverse=True):
        text = f"{text[:position]}{sign}{text[position:]}"
    return _hash("".join(fold(text).split()))


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode()) >> 1


class OwnParses:
    """The parser of a corpus whose records all bring their parses, as TACRED's and CoNLL-U's do."""

    name = "stored"
    version = "the records' own"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        hint = "The corpus's own parses are in use. Choose --parser spacy or stanza to parse new text."
        raise InputError(f"there is no parse of {texts[0][:200]!r}", hint=hint)


class _Sentence(NamedTuple):
    record: Record
    number: int
    offset: int
    text: str


class _Pairing(NamedTuple):
    head: Sighting
    tail: Sighting
    links: list[Link]
    links_back: list[Link]

    @property
    def distance(self) -> int:
        head, tail = self.head.mention, self.tail.mention
        return max(head.start, tail.start) - min(head.end, tail.end)

    def beats(self, rival: _Pairing) -> bool:
        """The closer mentions win; but of two readings of the same words, the exact one."""
        ends = zip(
            (self.head.mention, self.tail.mention), (rival.head.mention, rival.tail.mention), strict=True
        )
        if self.links and rival.links and all(a.start < b.end and b.start < a.end for a, b in ends):
            return self.links[0].likeness == "exact"
        return self.distance < rival.distance

    @property
    def entities(self) -> tuple[str, str]:
        return self.links[0][:2] if self.links else (self.head.name.key, self.tail.name.key)


@dataclass(frozen=True)
class CandidateFinder:
    """In raw text, a candidate is two mentions that a fact links or, with `all_pairs`, any two."""

    kb: KnowledgeBase
    parser: Parser | None
    cache: Cache
    all_pairs: bool = False
    crowded: dict[int, str] = field(default_factory=dict)

    def table(self, records: Sequence[Record]) -> pa.Table:
        """Its metadata lists, under "crowded", the records with a sentence that was refused, and why."""
        sentences = [sentence for numbered in enumerate(records) for sentence in self._sentences(*numbered)]
        if self.parser and not self.all_pairs:  # parse only what holds a candidate
            sentences = [s for s in sentences if s.record.head or self._pairings(s, None, guess="PER")]
        parses = self._parses(sentences)
        batches = []
        for start in range(0, len(sentences), 5000):  # Python rows are large: keep few at a time
            part = zip(sentences[start : start + 5000], parses[start : start + 5000], strict=True)
            rows = [self._row(s, pairing, parse) for s, parse in part for pairing in self._pairings(s, parse)]
            if rows:
                batches.append(pa.record_batch(list(zip(*rows, strict=True)), schema=COLUMNS))
            report("Finding candidates", min(start + 5000, len(sentences)), len(sentences))
        table = pa.Table.from_batches(batches, COLUMNS).combine_chunks()
        table = table.set_column(
            COLUMNS.names.index("place"), "place", pa.array(range(len(table)), pa.int64())
        )
        return table.replace_schema_metadata({"crowded": orjson.dumps(list(self.crowded.items()))})

    def _sentences(self, number: int, record: Record) -> Iterator[_Sentence]:
        whole = record.head or self._own_parse(record)
        for start, end in [(0, len(record.text))] if whole else split_sentences(record.text):
            yield _Sentence(record, number, start, record.text[start:end])

    def _own_parse(self, record: Record) -> Parse | None:
        return record.parse if self.parser and self.parser.name == "stored" else None

    def _parses(self, sentences: list[_Sentence]) -> Sequence[Parse | None]:
        if not self.parser:
            return [None] * len(sentences)
        texts = [sentence.text for sentence in sentences if not self._own_parse(sentence.record)]
        parsed = iter(cached_parses(self.parser, texts, self.cache))
        return [self._own_parse(sentence.record) or next(parsed) for sentence in sentences]

    def _pairings(self, sentence: _Sentence, parse: Parse | None, guess: str = "") -> Iterable[_Pairing]:
        record = sentence.record
        if record.head and record.tail:
            head = self._sighting(record, record.head, "h", parse)
            tail = self._sighting(record, record.tail, "t", parse)
            return [_Pairing(head, tail, *self.kb.links(head.name, tail.name))]
        try:
            sightings = find_mentions(sentence.text, self.kb, parse.entities if parse else None, guess)
        except InputError as error:
            self.crowded[sentence.number] = error.cause
            return []
        closest: dict[tuple[str, str], _Pairing] = {}
        for first, second in combinations(sightings, 2):
            forward, back = (
                self.kb.links(first.name, second.name)
                if first.name.entities or second.name.entities
                else ([], [])
            )
            if not (forward or back or self.all_pairs) or second.mention.start < first.mention.end:
                continue
            for pairing in (_Pairing(first, second, forward, back), _Pairing(second, first, back, forward)):
                if pairing.links or (self.all_pairs and self._worth_pairing(pairing, parse)):
                    rival = closest.get(pairing.entities)
                    if not rival or pairing.beats(rival):
                        closest[pairing.entities] = pairing
        return closest.values()

    @staticmethod
    def _worth_pairing(pairing: _Pairing, parse: Parse | None) -> bool:
        head, tail = pairing.head, pairing.tail
        named = not parse or all(end.name.entities or end.mention.type for end in (head, tail))
        return named and head.name.key != tail.name.key and pairing.distance <= MAX_UNLINKED_DISTANCE

    def _sighting(self, record: Record, mention: Mention, end: str, parse: Parse | None) -> Sighting:
        given = record.fields.get(end, {}).get("id")
        ids = [given] if isinstance(given, str) else []
        is_person = "PER" in _tagged_types(mention, parse)
        spellings = (*ids, mention.name, record.text[mention.start : mention.end])
        return Sighting(mention, self.kb.name(*spellings, is_person=is_person))

    def _row(self, sentence: _Sentence, pairing: _Pairing, parse: Parse | None) -> tuple[Any, ...]:
        (record, number, _, text), (head, tail, links, links_back) = sentence, pairing
        key = candidate_key(text, head.mention, tail.mention)
        row = _output_row(sentence, pairing, key)
        marked, types = mark(Candidate(text, head.mention, tail.mention)), []
        for i, (mention, name) in enumerate((head, tail)):
            entities = pairing.entities[i : i + 1] if links else name.entities[:1]
            known = self.kb.types_of(entities[0] if entities else mention.name)
            types.append(known or _tagged_types(mention, parse))
        relations: dict[str, list[str]] = {"exact": [], "short": [], "approximate": []}
        for relation, likeness in {r: k.likeness for k in reversed(links) for r in k.relations}.items():
            relations[likeness].append(relation)
        return (
            str(row["id"]),
            key,
            _hash("\t".join(pairing.entities)),
            number,
            0,
            record.head is None,
            text,
            *head.mention[:2],
            *tail.mention[:2],
            head.mention.name,
            tail.mention.name,
            *types,
            *relations.values(),
            sorted({r for link in links_back for r in link.relations}),
            marked_text(marked),
            abs(marked.index(HEAD) - marked.index(TAIL)) - 1,
            path_between(parse, head.mention, tail.mention).text(parse) if parse else None,
            orjson.dumps(tuple(own)) if (own := self._own_parse(record)) else None,
            orjson.dumps(row),
        )


def _tagged_types(mention: Mention, parse: Parse | None) -> tuple[str, ...]:
    if mention.type:
        return with_coarse((mention.type,))
    tagged = parse.entities if parse else []
    return tuple([kind for start, end, kind in tagged if start < mention.end and mention.start < end][-1:])


def _output_row(sentence: _Sentence, pairing: _Pairing, key: int) -> dict[str, Any]:
    record, _, offset, text = sentence
    row: dict[str, Any] = {"id": record.id, **record.fields}
    if record.head is None:
        row |= {"text": text, "line": record.location.line, "offset": offset}
        if record.id is not None:
            row["document"] = record.id
        for end, (mention, _), entity in zip("ht", pairing[:2], pairing.entities, strict=True):
            row[end] = {"name": mention.name, "pos": [mention.start, mention.end]}
            if pairing.links:
                row[end]["id"] = entity
    if record.head is None or row["id"] is None:
        file = record.location.file.rpartition("/")[2]
        row["id"] = f"{_hash(f'{key} {file} {record.location.line} {offset}'):016x}"[-12:]
    for name in ("relation", "probability", "correct"):  # these describe another label
        row.pop(name, None)
    return row


def candidates_of(table: pa.Table) -> Iterator[Candidate]:
    """A table's rows as values. A mention's type is its coarse one, if it has any."""
    names = [f"{end}_{part}" for end in ("head", "tail") for part in ("start", "end", "name", "types")]
    for batch in table.select(["text", *names]).to_batches(5000):
        for text, *ends in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            head, tail = (Mention(a, b, name, _coarsest(types)) for a, b, name, types in (ends[:4], ends[4:]))
            yield Candidate(text, head, tail)


def _coarsest(types: list[str]) -> str:
    return min(types, key=len, default="")
