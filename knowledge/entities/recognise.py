"""Step one: where a sentence mentions something, in time linear in its length.

A recogniser is a function from a sentence to spans. The earlier in `RECOGNISERS`, the more it is trusted.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from relmark.engine.errors import InputError
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.lexicon.table import is_word
from relmark.knowledge.text.folding import unescape
from relmark.knowledge.text.names import HONORIFICS, OFFICES, name_key, name_tokens, without_title
from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.records import Mention, Record

MAX_MENTIONS = 200

_CAPITALISED = r"[A-ZÀ-ÖØ-Þ](?:\.(?:[A-Z]\.)*|[\w\u0300-\u036f]*(?:[-'’][A-Z]\w+)?)"
_NOT_NAMES = "A|An|And|As|At|But|By|For|From|He|I|If|In|It|On|She|That|The|They|This|We|When|While|With"
_TITLE = rf"(?i:{'|'.join(sorted(HONORIFICS))})\b\.?\s"
_OFFICE = rf"(?i:{'|'.join(sorted(OFFICES))})\b"
_NAME_LIKE = re.compile(
    rf"\b(?:{_TITLE}(?:{_CAPITALISED}(?:\s{_CAPITALISED}){{0,3}}|[a-z]{{2,}}\b)"
    rf"|(?!(?:{_NOT_NAMES})\s){_CAPITALISED}(?:\s(?!{_TITLE}|{_OFFICE}){_CAPITALISED}){{0,7}})"
)


class Sentence(NamedTuple):
    """Part of the record numbered `document`, from `offset` on. `given` is a head and a tail, if it has them.

    Before parsing, `guess` is the type for a run of capitals, so that it stands for whatever a tagger finds.
    """

    record: Record
    document: int
    offset: int
    text: str
    given: tuple[Mention, Mention] | None = None
    parse: Parse | None = None
    guess: str = ""


class Sighting(NamedTuple):
    """A mention, the key of its name, and how it was found: "given", "known", "titled" or "guessed"."""

    mention: Mention
    key: str
    how: str


# Start, end, type, and the key of a name that the knowledge base has. There are millions, so it is no class.
type Span = tuple[int, int, str, str]


def known_names(sentence: Sentence, kb: KnowledgeBase) -> Iterator[Span]:
    """Leftmost, longest matches. A hash look-up a word needs far less memory than an automaton."""
    text = sentence.text
    tokens, bounds = name_tokens(text)
    longest, by_key, resume = kb.longest_name, kb.by_key, 0
    for i in [i for i, token in enumerate(tokens) if token in longest]:
        if i < resume:
            continue
        for j in range(min(i + longest[tokens[i]], len(tokens)), i, -1):
            key = " ".join(tokens[i:j])
            if entities := by_key.get(key):
                start, end = bounds[2 * i], bounds[2 * j - 1]
                spelling = kb.spellings(entities[0])[0]
                if j == i + 1 and _is_common_word(text[start:end], spelling, text):
                    continue
                yield start, end + (spelling.endswith(".") and text[end : end + 1] == "."), "", key
                resume = j
                break


def tagged_names(sentence: Sentence, _: KnowledgeBase) -> list[Span]:
    entities = sentence.parse.entities if sentence.parse else ()
    return [(*_trim(sentence.text, start, end), kind, "") for start, end, kind in entities]


def capitalised_runs(sentence: Sentence, _: KnowledgeBase) -> list[Span]:
    return [(*run.span(), sentence.guess, "") for run in _NAME_LIKE.finditer(unescape(sentence.text))]


RECOGNISERS: tuple[Callable[[Sentence, KnowledgeBase], Iterable[Span]], ...] = (
    known_names,
    tagged_names,
    capitalised_runs,
)


def recognise(sentence: Sentence, kb: KnowledgeBase) -> list[Sighting]:
    """The given head and tail or, with none, what the recognisers find, from left to right."""
    text = sentence.text
    if sentence.given:
        return [Sighting(mention, "", "given") for mention in sentence.given]
    found: dict[tuple[int, int], Sighting] = {}
    for recogniser in RECOGNISERS:
        for start, end, kind, key in recogniser(sentence, kb):
            if key:
                found[start, end] = Sighting(Mention(start, end, text[start:end]), key, "known")
            elif (start, end) not in found:
                _admit(found, text, start, end, kind)
            if len(found) > MAX_MENTIONS:
                raise InputError(f"a sentence may hold at most {MAX_MENTIONS} mentions")
    return sorted(found.values())


def _admit(found: dict[tuple[int, int], Sighting], text: str, start: int, end: int, kind: str) -> None:
    """Add a guessed name, unless one that was found before covers it."""
    key = name_key(text[start:end])
    bare = without_title(key)
    titled, overlapped = bare != key, [span for span in found if span[0] < end and start < span[1]]
    if titled and " " not in bare and all(start < a and b <= end for a, b in overlapped):
        for span in overlapped:  # "Mr. Washington" is no city
            del found[span]
    elif overlapped and (titled or any(a <= start and end <= b + 1 for a, b in overlapped)):
        return
    if titled and key.partition(" ")[0] in OFFICES:  # an office is evidence, so it stays outside the mention
        start += name_tokens(text[start:end])[1][2]
    kind, how = ("PER", "titled") if titled else (kind, "guessed")
    found[start, end] = Sighting(Mention(start, end, text[start:end], kind), key, how)


def _is_common_word(word: str, spelling: str, text: str) -> bool:
    """In a text that uses capitals, "mobile" is not the city of Mobile."""
    uncapitalised = word.islower() and not spelling.islower() and not unescape(text).islower()
    return uncapitalised and any(is_word(f"{word}.{pos}") for pos in "nvar")


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    """A tagger's span without its article and possessive, and with its honorific."""
    inner = re.fullmatch(r"(?:[Tt]he\s+)?(.+?)(?:\s*['’]s?)?", text[start:end], re.DOTALL)
    start, end = (start + inner.start(1), start + inner.end(1)) if inner else (start, end)
    title = re.compile(rf"\b{_TITLE}$").search(text, max(0, start - 7), start)
    return title.start() if title else start, end
