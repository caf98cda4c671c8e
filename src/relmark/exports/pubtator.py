"""PubTator: each document's title and abstract, then its mentions and its relations."""

import re
from collections.abc import Iterator
from typing import IO

from relmark.exports.labels import Export
from relmark.exports.marking import UNTYPED, entity_ids, marks_of, titled
from relmark.knowledge.formats.corpora.pubtator_ids import split_ids
from relmark.knowledge.text.records import Annotations, Record, Reference
from relmark.knowledge.text.sentences import split_sentences

_BREAK = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def write(job: Export, stream: IO[bytes]) -> None:
    for document in job.documents:
        stream.write("".join(f"{line}\n" for line in _lines(titled(document))).encode() + b"\n")


def _lines(document: Record) -> Iterator[str]:
    marks, text = marks_of(document), _flat(document.text)
    id = _flat(str(document.document)).replace("|", "_").strip() or "_"
    ends = (end for _, end in split_sentences(document.text) if text[end : end + 1] == " ")
    title_end = marks.title_end or next(ends, len(text))
    yield f"{id}|t|{text[:title_end]}"
    yield f"{id}|a|{text[title_end + 1 :]}"
    concepts, at = _concepts(marks), dict[tuple[int, int, str], list[str]]()
    for concept, entity in zip(concepts, marks.entities, strict=True):
        names = [mention for mention in entity.mentions if not isinstance(mention, Reference)]
        for start, end, _, kind in names or entity.mentions:  # its relations need no pronouns
            at.setdefault((start, end, kind), []).append(concept)
    for (start, end, kind), found in sorted(at.items()):
        composite = "|".join(found)
        for cell in [composite] if split_ids(composite) == found else found:
            yield f"{id}\t{start}\t{end}\t{text[start:end]}\t{_flat(kind) or UNTYPED}\t{cell}"
    for head, relation, tail in dict.fromkeys(fact[:3] for fact in marks.facts or ()):
        name = "_" * relation.isdigit() + _flat(relation)  # or the line could be read as a mention's
        yield f"{id}\t{name}\t{concepts[head]}\t{concepts[tail]}"


def _concepts(marks: Annotations) -> list[str]:
    """Only ids tie mentions and relations together, so an entity that needs one takes its name."""
    related = {end for fact in marks.facts or () for end in (fact.head, fact.tail)}
    renamed = {n for n, entity in enumerate(marks.entities) if len({m.name for m in entity.mentions}) > 1}
    return [id or "-1" for id in entity_ids(marks, related | renamed, _one_id)]


def _one_id(id: str) -> str:
    """Spelt so that it is not read as several, or as none."""
    id = _flat(id).strip()
    plain = re.sub("[|,;]", "_", id)
    return next(choice for choice in (id, plain, f"_{plain}") if split_ids(choice) == [choice])


def _flat(text: str) -> str:
    """On one line and of the same length, so that offsets hold."""
    return _BREAK.sub(" ", text).replace("\0", "\ufffd")
