"""Running the three steps over records, and parsing just the sentences that need it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from relmark.knowledge.cache import Cache
from relmark.knowledge.cores import on_all_cores
from relmark.knowledge.entities.document import Document, Entity, Sighting
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.entities.link import link
from relmark.knowledge.entities.pair import Pairing, Reach, entity_links, names_in, pair
from relmark.knowledge.entities.passages import numbers_in
from relmark.knowledge.entities.places import Place, sentence_key
from relmark.knowledge.entities.recognise import first_mentions, recognise
from relmark.knowledge.entities.rows import Rows
from relmark.knowledge.entities.taggers import Tagger, cached_tags
from relmark.knowledge.entities.types import COARSE_TYPES, coarse_type
from relmark.knowledge.parsers import Parser, cached_parses
from relmark.knowledge.progress import report
from relmark.knowledge.text.parse import Parse, Tag
from relmark.knowledge.text.records import Record

_ROWS_AT_ONCE = 1000  # they are large until they are in Arrow


@dataclass(frozen=True)
class CandidateFinder:
    """Names are tagged by the `tagger` or, with none, by the parser."""

    kb: KnowledgeBase
    parser: Parser | None
    cache: Cache
    reach: Reach = field(default_factory=Reach)
    tagger: Tagger | None = None
    _parses: dict[str, Parse] = field(default_factory=dict)
    _tags: dict[str, list[Tag]] = field(default_factory=dict)

    def find(self, records: Sequence[Record]) -> pa.Table:
        """The table of the records' candidates, in their order."""
        wanted: dict[int, list[int]] = dict.fromkeys(range(len(records)), [])  # noqa: RUF024
        if self.parser or self.tagger:
            wanted = self.analyse_ahead(records)

        def table(numbers: Sequence[int]) -> pa.Table:
            rows = Rows(self.kb)
            for number in numbers:
                if (record := records[number]).head:
                    rows.add_given(number, record, *self.analysis(record))
                elif document := self.read(record, wanted[number]):
                    self._add(
                        rows, number, document, pair(document, entity_links(document, self.kb), self.reach)
                    )
            return rows.table()

        batches, parts, done = list(_batches(records, wanted)), [Rows(self.kb).table()], 0
        for numbers, part in zip(batches, on_all_cores(table, batches), strict=True):
            parts.append(part)
            report("Finding candidates", done := done + len(numbers), len(wanted))
        return pa.concat_tables(parts).combine_chunks()

    def find_at(self, records: Sequence[Record], places: Iterable[Place]) -> pa.Table:
        """The candidates at these places of the documents, whatever the recognisers make of them."""
        by_sentence: dict[int, list[Place]] = {}
        for place in places:
            by_sentence.setdefault(place.sentence, []).append(place)
        rows = Rows(self.kb)
        for number, record in ((n, record) for n, record in enumerate(records) if not record.head):
            document = Document(record)
            document.split(first_mentions(document, self.kb), not self._own_parse(record))
            spans = dict.fromkeys([(document.shift, len(document.text)), *document.sentences])
            found = [
                self._judged(document, start, place, document.text[start:end])
                for start, end in spans
                for place in by_sentence.get(sentence_key(document.text[start:end]), ())
            ]
            distinct = {(p.head.start, p.head.end, p.tail.start, p.tail.end): [p] for p in found}
            self._add(rows, number, document, [distinct[where] for where in sorted(distinct)])
        return rows.table()

    def read(self, record: Record, analysed: Iterable[int] | None = None) -> Document | None:
        """A document with its mentions and entities; None if it can hold no candidate.

        `analysed` are the sentences to parse and tag first, by default all.
        """
        document, reach = Document(record), self.reach
        first = first_mentions(document, self.kb)
        if not (first or reach.unlinked):
            return None
        document.split(first, not self._own_parse(record))
        self._analyse(document, range(len(document.sentences)) if analysed is None else analysed)
        # In a lone sentence, a fact's two ends are named where they stand: a pronoun would only repeat one.
        lone = not document.sentences[1:]
        narrow = lone and not reach.unlinked
        # Where any two names pair, dates are found too, or "Nov" of "Nov. 22" would pass for a name.
        values = bool(reach.values) or self.kb.has_values or (reach.unlinked and reach.thorough)
        recognise(document, first, self.kb, values, narrow)
        link(document, self.kb, pronouns=reach.thorough and not lone)
        if self.tagger and reach.thorough:
            _type_the_rest(document)
        return document

    def analyse_ahead(self, records: Sequence[Record]) -> dict[int, list[int]]:
        """The sentences of each record that may matter. Models are fastest given them all at once."""

        def choose(numbers: Sequence[int]) -> tuple[dict[int, list[int]], list[str]]:
            wanted, texts = dict[int, list[int]](), list[str]()
            for number in numbers:
                if (record := records[number]).head:
                    wanted[number] = []
                    texts += [] if self._own_parse(record) else _pieces(record)
                elif (document := self.read(record, ())) and (sentences := self._of_interest(document)):
                    wanted[number] = sentences
                    texts += [] if self._own_parse(record) else map(document.sentence_text, sentences)
            return wanted, texts

        parts = list(on_all_cores(choose, list(_batches(records, range(len(records))))))
        self._fetch(text for _, texts in parts for text in texts)
        return {number: sentences for wanted, _ in parts for number, sentences in wanted.items()}

    def _of_interest(self, document: Document) -> list[int]:
        if self.reach.unlinked:
            return list(range(len(document.sentences)))
        candidates = pair(document, entity_links(document, self.kb, all_people=True), self.reach)
        ends = (end for readings in candidates for end in readings[0][:2])
        return sorted({mention.sentence for end in ends for mention in (end, end.entity.mentions[0])})

    def _add(self, rows: Rows, number: int, document: Document, candidates: list[list[Pairing]]) -> None:
        if candidates:
            self._analyse(document, (end.sentence for readings in candidates for end in readings[0][:2]))
            rows.add_found(number, document, candidates)
        document.close()

    def _judged(self, document: Document, start: int, place: Place, text: str) -> Pairing:
        ends = []
        for mention in place.mentions(text):
            entity = Entity(self.kb.name(mention.name), mention.name)
            ends.append(Sighting(start + mention.start, start + mention.end, entity.name))
            ends[-1].sentence = document.sentence_at(ends[-1].start)
            entity.add(ends[-1])
        links = self.kb.links([end.name for end in ends])
        return Pairing(ends[0], ends[1], links.get((0, 1), []), links.get((1, 0), []))

    def _analyse(self, document: Document, sentences: Iterable[int]) -> None:
        if not (self.parser or self.tagger):
            return
        texts = {n: document.sentence_text(n) for n in sentences if n not in document.tags}
        own = self._own_parse(document.record)
        self._fetch(texts.values(), parse=not own)
        for sentence, text in texts.items():
            if parse := own or self._parses.get(text):
                document.parses[sentence] = parse
            document.tags[sentence] = self._names_in(text, parse)

    def analysis(self, record: Record) -> tuple[Parse | None, Sequence[Tag]]:
        """Of a given candidate."""
        if not (self.parser or self.tagger):
            return None, ()
        parse, pieces = self._own_parse(record), _pieces(record)
        self._fetch(pieces, parse=not parse)
        if self.parser and not parse:
            parse = self._parses[pieces[0]]
            if pieces[1:]:
                parse = parse.followed_by(self._parses[pieces[1]], len(record.text) - len(pieces[1]))
        return parse, self._names_in(record.text, parse)

    def _names_in(self, text: str, parse: Parse | None) -> list[Tag]:
        """Taggers lean on capitals, which the parser gives back to a text that has none."""
        tags = self._tags.get(text)
        return parse.entities if parse and (tags is None or (not tags and text.islower())) else tags or []

    def _fetch(self, texts: Iterable[str], parse: bool = True) -> None:
        texts = list(dict.fromkeys(texts))
        if self.parser and parse and (new := [text for text in texts if text not in self._parses]):
            self._parses.update(zip(new, cached_parses(self.parser, new, self.cache), strict=True))
        if self.tagger and (new := [text for text in texts if text not in self._tags]):
            self._tags.update(zip(new, cached_tags(self.tagger, new, self.cache), strict=True))

    def _own_parse(self, record: Record) -> Parse | None:
        return record.parse if self.parser and self.parser.name == "stored" else None


def _batches(records: Sequence[Record], numbers: Iterable[int]) -> Iterator[list[int]]:
    batch, rows = [], 0
    for number in numbers:
        batch.append(number)
        if (rows := rows + records[number].weight) >= _ROWS_AT_ONCE:
            yield batch
            batch, rows = [], 0
    yield from filter(None, [batch])


def _type_the_rest(document: Document) -> None:
    """What a model for people, organisations and places has passed over is seldom one of them."""
    if any(coarse_type(kind) in COARSE_TYPES for tags in document.tags.values() for *_, kind in tags):
        for found in names_in(document):
            is_bare = found.how == "name" and not (found.name.entities or found.name.value or found.type)
            if is_bare and found.sentence in document.tags and not document.tagged(found):
                found.type = "MISC"


def _pieces(record: Record) -> list[str]:
    """A given candidate is one sentence, unless it is a row of relmark's that joins two."""
    gap = "sentences" in record.fields and numbers_in(record.fields, "gap")
    return [record.text[: gap[0]], record.text[gap[1] :]] if gap and gap[0] <= gap[1] else [record.text]
