"""Running the three steps over records: cut sentences, parse them, and fill the tables."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

import orjson
import pyarrow as pa

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.entities.link import link, mention_types
from relmark.knowledge.entities.pair import Pairing, pair
from relmark.knowledge.entities.places import Place, candidate_key, hashed, sentence_key
from relmark.knowledge.entities.recognise import Sentence, recognise
from relmark.knowledge.entities.tables import CANDIDATES, DOCUMENTS, ENTITIES, LIKENESSES, MENTIONS, Documents
from relmark.knowledge.parsers import Parser, cached_parses
from relmark.knowledge.progress import report
from relmark.knowledge.tables import from_rows
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.patterns import HEAD, TAIL, mark, marked_text
from relmark.knowledge.text.records import Candidate, Record
from relmark.knowledge.text.sentences import split_sentences
from relmark.knowledge.text.tree import path_between

_SENTENCES_AT_ONCE = 5000  # rows are large until they are in Arrow


@dataclass(frozen=True)
class CandidateFinder:
    """In raw text, a candidate is two mentions that a fact links or, with `all_pairs`, any two.

    `refused` collects the records with a sentence that is past a limit, and why.
    """

    kb: KnowledgeBase
    parser: Parser | None
    cache: Cache
    all_pairs: bool = False
    refused: dict[int, str] = field(default_factory=dict)

    def find(self, records: Sequence[Record]) -> pa.Table:
        """The joined table of the records' candidates, in their order."""
        sentences = list(self._sentences(records))
        if self.parser and not self.all_pairs:  # parse only what holds a candidate
            sentences = [s for s in sentences if s.given or self._pairings(s._replace(guess="PER"))]
        return self._table(sentences)

    def find_at(self, records: Sequence[Record], places: Iterable[Place]) -> pa.Table:
        """The candidates at these places of the raw records, whatever the recognisers make of them."""
        by_sentence: dict[int, list[Place]] = {}
        for place in places:
            by_sentence.setdefault(place.sentence, []).append(place)
        passages = [sentence for sentence in self._sentences(records) if not sentence.given]
        whole = {s.document: s._replace(offset=0, text=s.record.text) for s in passages if s.offset}
        found = {
            (passage.document, passage.offset, place): passage._replace(given=place.mentions(passage.text))
            for passage in (*whole.values(), *passages)
            for place in by_sentence.get(sentence_key(passage.text), ())
        }
        return self._table([found[where] for where in sorted(found)])

    def _sentences(self, records: Sequence[Record]) -> Iterator[Sentence]:
        for number, record in enumerate(records):
            if record.head and record.tail:
                yield Sentence(record, number, 0, record.text, (record.head, record.tail))
            elif self._own_parse(record):
                yield Sentence(record, number, 0, record.text)
            else:
                for start, end in split_sentences(record.text):
                    yield Sentence(record, number, start, record.text[start:end])

    def _own_parse(self, record: Record) -> Parse | None:
        return record.parse if self.parser and self.parser.name == "stored" else None

    def _pairings(self, sentence: Sentence) -> Collection[Pairing]:
        try:
            sightings = recognise(sentence, self.kb)
        except InputError as error:
            self.refused[sentence.document] = error.cause
            return []
        return pair(link(sightings, sentence, self.kb), sentence, self.kb, self.all_pairs)

    def _table(self, sentences: list[Sentence]) -> pa.Table:
        if self.parser:
            texts = [sentence.text for sentence in sentences if not self._own_parse(sentence.record)]
            parsed = iter(cached_parses(self.parser, texts, self.cache))
            sentences = [s._replace(parse=self._own_parse(s.record) or next(parsed)) for s in sentences]
        parts, done = [_Rows(self.kb).documents().joined()], 0
        for part in batched(sentences, _SENTENCES_AT_ONCE, strict=False):
            rows = _Rows(self.kb)
            for sentence in part:
                for pairing in self._pairings(sentence):
                    rows.add(sentence, pairing)
            parts.append(rows.documents().joined())
            report("Finding candidates", done := done + len(part), len(sentences))
        return pa.concat_tables(parts).combine_chunks()


class _Rows:
    """The tables as they are filled. A row that is met twice is entered once."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._documents: dict[tuple[Any, ...], int] = {}
        self._mentions: dict[tuple[Any, ...], int] = {}
        self._entities: dict[str, int] = {}
        self._candidates: list[tuple[Any, ...]] = []

    def documents(self) -> Documents:
        entities = [(entity, self._kb.types_of(entity)) for entity in self._entities]
        tables = zip(
            (self._documents, self._mentions, entities, self._candidates),
            (DOCUMENTS, MENTIONS, ENTITIES, CANDIDATES),
            strict=True,
        )
        return Documents(*(from_rows(schema, rows) for rows, schema in tables))

    def add(self, sentence: Sentence, pairing: Pairing) -> None:
        record, text, parse = sentence.record, sentence.text, sentence.parse
        (head, _), (tail, _), links, links_back = pairing
        document = self._documents.setdefault((sentence.document, not record.head), len(self._documents))
        mentions, entities, ids = [], [], pairing.entities
        for (mention, name), linked in zip(pairing[:2], ids, strict=True):
            typed = bool(record.head and mention.type)
            seen = document, *mention[:3], mention_types(mention, parse), typed
            mentions.append(self._mentions.setdefault(seen, len(self._mentions)))
            entity = linked if links else name.entities[0] if name.entities else mention.name
            entities.append(self._entities.setdefault(entity, len(self._entities)))
        key, marked = candidate_key(text, head, tail), mark(Candidate(text, head, tail))
        row = _output_row(sentence, pairing, key)
        relations: dict[str, list[str]] = {likeness: [] for likeness in LIKENESSES}
        for relation, likeness in {r: k.likeness for k in reversed(links) for r in k.relations}.items():
            relations[likeness].append(relation)
        self._candidates.append(
            (
                *mentions,
                *entities,
                str(row["id"]),
                key,
                hashed("\t".join(ids)),
                text,
                *relations.values(),
                sorted({relation for link in links_back for relation in link.relations}),
                marked_text(marked),
                abs(marked.index(HEAD) - marked.index(TAIL)) - 1,
                path_between(parse, head, tail).text(parse) if parse else None,
                orjson.dumps(tuple(parse)) if parse and parse is record.parse else None,
                orjson.dumps(row),
            )
        )


def _output_row(sentence: Sentence, pairing: Pairing, key: int) -> dict[str, Any]:
    record, offset = sentence.record, sentence.offset
    row: dict[str, Any] = {"id": record.id, **record.fields}
    if record.head is None:
        row |= {"text": sentence.text, "line": record.location.line, "offset": offset}
        if record.id is not None:
            row["document"] = record.id
        for end, (mention, _), entity in zip("ht", pairing[:2], pairing.entities, strict=True):
            row[end] = {"name": mention.name, "pos": [mention.start, mention.end]}
            if pairing.links:
                row[end]["id"] = entity
    if record.head is None or row["id"] is None:
        file = record.location.file.rpartition("/")[2]
        row["id"] = f"{hashed(f'{key} {file} {record.location.line} {offset}'):016x}"[-12:]
    for name in ("relation", "probability", "correct"):  # these describe another label
        row.pop(name, None)
    return row
