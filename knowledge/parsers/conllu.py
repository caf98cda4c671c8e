"""Reading and writing CoNLL-U, the file format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from relmark.engine.errors import InputError, Location
from relmark.knowledge.parsers.universal import from_columns, unfolded
from relmark.knowledge.text.folding import unescape
from relmark.knowledge.text.parse import Parse

_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_HEAD = re.compile(r"[0-9]{1,9}|_")
_ENTITY = re.compile(r"(?:^|\|)(?:NER|NE|name|entity)=(?:([BIESLU])-)?(\w+)", re.IGNORECASE)
_SPACE = re.compile(r"\s*")


class _Row(NamedTuple):
    location: Location
    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    deps: str
    misc: str


class _Token(NamedTuple):
    """A piece of the text and the words that it holds: "don't" is "do" and "n't"."""

    row: _Row
    words: list[_Row]


def read_conllu(lines: Iterable[str], file: str) -> Iterator[tuple[str, Parse, Location, dict[str, str]]]:
    """Each sentence's text, parse, first line and `# key = value` comments."""
    for blank, block in groupby(enumerate(lines, 1), key=lambda numbered: not numbered[1].strip()):
        if blank:
            continue
        numbered = list(block)
        comments, rows = {}, []
        for number, line in numbered:
            if line.startswith("#"):
                key, _, value = line[1:].partition("=")
                comments[key.strip()] = value.strip()
            else:
                rows.append(_row(line, Location(file, number)))
        if tokens := _tokens(rows):
            text = comments.get("text") or _joined(tokens)
            yield text, _parse(text, tokens), Location(file, numbered[0][0]), comments


def format_conllu(text: str, parse: Parse, comments: Mapping[str, str] | None = None) -> str:
    """One sentence and the blank line after it. Folded arcs go in DEPS, and entities in MISC."""
    text = re.sub(r"\s", " ", text)
    lines = [f"# {key} = {value}" for key, value in {**(comments or {}), "text": text.strip()}.items()]
    for number, (start, end, lemma, tag, head, arc) in enumerate(zip(*parse[:6], strict=True), 1):
        misc = [f"NER={'I' if a < start else 'B'}-{kind}" for a, b, kind in parse.entities if a <= start < b]
        if text[end : end + 1].strip():
            misc.append("SpaceAfter=No")
        tree = (head + 1, unfolded(arc), f"{head + 1}:{arc}")
        columns = (number, text[start:end], lemma, tag, "_", "_", *tree, "|".join(misc) or "_")
        lines.append("\t".join(map(str, columns)))
    return "\n".join(lines) + "\n\n"


def _row(line: str, location: Location) -> _Row:
    columns = line.strip().split("\t")
    if len(columns) != 10:
        raise InputError(f"a CoNLL-U word has 10 columns with tabs between, not {len(columns)}", location)
    return _Row(location, *columns)


def _tokens(rows: list[_Row]) -> list[_Token]:
    tokens: list[_Token] = []
    count = range_end = 0
    for row in rows:
        found = _ID.fullmatch(row.id)
        if found and found[2] == ".":  # an empty node is no part of the text or the basic tree
            continue
        if not found or int(found[1]) != count + 1:
            hint = "Words count from 1, and a blank line ends a sentence."
            raise InputError(f"expected word {count + 1}, not {row.id!r}", row.location, hint)
        if found[2]:
            tokens.append(_Token(row, []))
            range_end = int(found[3])
            continue
        count += 1
        if count > range_end:
            tokens.append(_Token(row, []))
        tokens[-1].words.append(row)
    return tokens


def _joined(tokens: list[_Token]) -> str:
    return "".join(row.form + " " * ("SpaceAfter=No" not in row.misc) for row, _ in tokens).rstrip()


def _spans(text: str, tokens: list[_Token]) -> Iterator[tuple[int, int]]:
    end = 0
    for row, words in tokens:
        start = end + len(_SPACE.match(text, end)[0])  # type: ignore[index]  # it matches anywhere
        form = row.form if text.startswith(row.form, start) else unescape(row.form).replace(" ", "")
        if not text.startswith(form, start):
            cause = f"the word {row.form!r} is not what comes next in the text: {text[start : start + 30]!r}"
            raise InputError(cause, row.location, "Mend the '# text' comment, or remove it.")
        end = start + len(form)
        if "".join(word.form for word in words) == form:
            for word in words:
                yield start, (start := start + len(word.form))
        else:
            yield from [(start, end)] * len(words)


def _parse(text: str, tokens: list[_Token]) -> Parse:
    words = [word for token in tokens for word in token.words]
    for word in words:
        if not _HEAD.fullmatch(word.head) or (word.head != "_" and int(word.head) > len(words)):
            raise InputError(f"the head {word.head!r} is not a word of this sentence", word.location)
        if word.deprel == "pobj":
            hint = (
                "Store parses in Universal Dependencies, or let relmark parse the text with --parser spacy."
            )
            raise InputError("'pobj' is not an arc of Universal Dependencies", word.location, hint)
    spans = list(_spans(text, tokens))
    marks = [_ENTITY.search(word.misc) or _ENTITY.search(row.misc) for row, parts in tokens for word in parts]
    return from_columns(
        [start for start, _ in spans],
        [end for _, end in spans],
        [word.form if word.lemma == "_" else word.lemma for word in words],
        [word.xpos if word.upos == "_" else word.upos for word in words],
        [-1 if word.head == "_" else int(word.head) - 1 for word in words],
        [word.deprel for word in words],
        _entities(spans, marks),
    )


def _entities(spans: list[tuple[int, int]], marks: list[re.Match[str] | None]) -> list[tuple[int, int, str]]:
    """Join words marked in any of the BIO family's ways, or with the bare type."""
    entities: list[tuple[int, int, str]] = []
    previous = ""
    for (start, end), mark in zip(spans, marks, strict=True):
        place, kind = mark.groups() if mark else (None, "")
        if kind and kind == previous and place not in ("B", "S", "U"):
            start = entities.pop()[0]
        if kind:
            entities.append((start, end, kind))
        previous = kind
    return entities
