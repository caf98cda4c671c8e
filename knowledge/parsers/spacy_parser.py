"""spaCy's English models: the default, and the fast choice."""

# ruff: noqa: SIM905  (a list of words reads best as words)

from collections.abc import Sequence
from importlib import metadata
from typing import TYPE_CHECKING

from relmark.knowledge.parsers import spacy_model
from relmark.knowledge.parsers.spacy_scheme import to_universal
from relmark.knowledge.parsers.universal import REVISION, from_columns
from relmark.knowledge.parsers.words import Words, parse_in_pieces
from relmark.knowledge.text.parse import Parse

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

_BATCH = 64  # sentences: larger batches take more memory and are no faster

_NO_SPACE_BEFORE = frozenset(", . ; : ! ? % ) ] } ' 's 're 've 'll 'd 'm n't".split())
_NO_SPACE_AFTER = frozenset("( [ { $".split())


class SpacyParser:
    name = "spacy"

    def __init__(self) -> None:
        self._model, release = spacy_model.best()
        self.version = f"spacy {metadata.version('spacy')}, {self._model} {release}, r{REVISION}"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        return parse_in_pieces(texts, self._parse)

    @property
    def _pipeline(self) -> Language:
        return spacy_model.load(self._model)

    def _parse(self, sentences: list[Words]) -> list[Parse]:
        docs = self._pipeline.pipe(map(self._doc, sentences), batch_size=_BATCH)
        return [_read(doc, words) for doc, words in zip(docs, sentences, strict=True)]

    def _doc(self, words: Words) -> Doc:
        from spacy.tokens import Doc

        # The model knows "founded" far better than "co-founded". `_read` puts the prefix back.
        forms = [form[3:] if _is_joint(form) else form for form in words.forms]
        one_sentence: list[bool | int | None] = [word == 0 for word in range(len(forms))]
        return Doc(self._pipeline.vocab, words=forms, spaces=_spaces(words), sent_starts=one_sentence)


def _is_joint(form: str) -> bool:
    return form[:3].lower() == "co-"


def _spaces(words: Words) -> list[bool]:
    """Whether a space follows each word in ordinary print. The model reads these, and learned from print."""
    spaces = []
    quoted = False
    for form, following, end, start in zip(
        words.forms, words.forms[1:], words.ends, words.starts[1:], strict=False
    ):
        quoted ^= form == '"'
        glued = (
            form in _NO_SPACE_AFTER or following in _NO_SPACE_BEFORE or (quoted and '"' in (form, following))
        )
        spaces.append(end < start and not glued)
    return [*spaces, False]


def _lemma(token: Token) -> str:
    """After "did", "to" or "will" a verb is its own lemma. spaCy makes "did not found" a form of "find"."""
    bare = token.tag_ in ("VBD", "VBN", "VB") and any(
        helper.dep_ == "aux" and (helper.tag_ in ("TO", "MD") or helper.lemma_ == "do")
        for helper in token.lefts
    )
    bare = bare and not any(helper.lemma_ in ("be", "have", "get") for helper in token.lefts)
    return token.lower_ if bare and not token.lower_.endswith("ed") else token.lemma_.lower()


def _read(doc: Doc, words: Words) -> Parse:
    lemmas = ["co-" * _is_joint(form) + _lemma(token) for form, token in zip(words.forms, doc, strict=True)]
    tags = [token.pos_ for token in doc]
    # spaCy's names take in a leading "the" and a trailing "'s", which no knowledge base does.
    names = [
        (range(name.start + (name[0].text == "the"), name.end - (name[-1].tag_ == "POS")), name.label_)
        for name in doc.ents
    ]
    heads, arcs = to_universal(
        lemmas,
        tags,
        [-1 if token.head.i == token.i else token.head.i for token in doc],
        [token.dep_ for token in doc],
        [name for name, kind in names if name and kind == "PERSON"],
    )
    entities = [(words.starts[name[0]], words.ends[name[-1]], kind) for name, kind in names if name]
    return from_columns(words.starts, words.ends, lemmas, tags, heads, arcs, entities)
