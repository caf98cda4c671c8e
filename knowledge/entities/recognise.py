"""Finding the names in a sentence, in time linear in its length."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relmark.engine.errors import InputError
from relmark.knowledge.entities.kb import KnowledgeBase, Name
from relmark.knowledge.lexicon.table import is_word
from relmark.knowledge.text.folding import unescape
from relmark.knowledge.text.names import HONORIFICS, OFFICES, name_key, name_tokens
from relmark.knowledge.text.records import Mention

MAX_MENTIONS = 200

_CAPITALISED = r"[A-ZÀ-ÖØ-Þ](?:\.(?:[A-Z]\.)*|[\w\u0300-\u036f]*(?:[-'’][A-Z]\w+)?)"
_NOT_NAMES = "A|An|And|As|At|But|By|For|From|He|I|If|In|It|On|She|That|The|They|This|We|When|While|With"
_TITLE = rf"(?i:{'|'.join(sorted(HONORIFICS))})\b\.?\s"
_OFFICE = rf"(?i:{'|'.join(sorted(OFFICES))})\b"
_NAME_LIKE = re.compile(
    rf"\b(?:{_TITLE}(?:{_CAPITALISED}(?:\s{_CAPITALISED}){{0,3}}|[a-z]{{2,}}\b)"
    rf"|(?!(?:{_NOT_NAMES})\s){_CAPITALISED}(?:\s(?!{_TITLE}|{_OFFICE}){_CAPITALISED}){{0,7}})"
)


class Sighting(NamedTuple):
    mention: Mention
    name: Name


def find_mentions(
    text: str, kb: KnowledgeBase, entities: Sequence[tuple[int, int, str]] | None, guess: str = ""
) -> list[Sighting]:
    """Names that the knowledge base has, then the tagger's `entities`, then runs of capitalised words.

    A run of capitals is given the type `guess`, which lets a first pass find whatever a tagger might.
    """
    found = {(s.mention.start, s.mention.end): s for s in _known_names(text, kb)}
    runs = [(*run.span(), guess) for run in _NAME_LIKE.finditer(unescape(text))]
    tagged = [(*_trim(text, start, end), kind) for start, end, kind in entities or ()]
    for start, end, kind in (*tagged, *runs):
        if (start, end) in found:
            continue
        key = name_key(text[start:end])
        first, _, rest = key.partition(" ")
        titled = bool(rest) and (first in HONORIFICS or first in OFFICES)
        overlapped = [span for span in found if span[0] < end and start < span[1]]
        if titled and " " not in rest and all(start < a and b <= end for a, b in overlapped):
            for span in overlapped:  # "Mr. Washington" is no city
                del found[span]
        elif overlapped and (titled or any(a <= start and end <= b + 1 for a, b in overlapped)):
            continue
        entities_named: tuple[str, ...] = ()
        if titled:
            kind, entities_named = "PER", tuple(e for e in kb.by_key.get(rest, ()) if "PER" in kb.types_of(e))
            if first in OFFICES:  # an office is evidence about the person, so it stays outside the mention
                start += name_tokens(text[start:end])[1][2]
        found[start, end] = Sighting(
            Mention(start, end, text[start:end], kind), Name(key, entities_named, kind == "PER")
        )
        if len(found) > MAX_MENTIONS:
            break
    if len(found) > MAX_MENTIONS:
        raise InputError(f"a sentence may hold at most {MAX_MENTIONS} mentions")
    return sorted(found.values())


def _known_names(text: str, kb: KnowledgeBase) -> Iterator[Sighting]:
    """Leftmost, longest matches. A hash look-up a word needs far less memory than an automaton."""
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
                end += spelling.endswith(".") and text[end : end + 1] == "."
                yield Sighting(Mention(start, end, text[start:end]), Name(key, entities))
                resume = j
                break


def _is_common_word(word: str, spelling: str, text: str) -> bool:
    """ "mobile" is not the city of Mobile, in a text that uses capitals."""
    uncapitalised = word.islower() and not spelling.islower() and not unescape(text).islower()
    return uncapitalised and any(is_word(f"{word}.{pos}") for pos in "nvar")


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    """A tagger's span without its article and possessive, and with its honorific."""
    inner = re.fullmatch(r"(?:[Tt]he\s+)?(.+?)(?:\s*['’]s?)?", text[start:end], re.DOTALL)
    start, end = (start + inner.start(1), start + inner.end(1)) if inner else (start, end)
    title = re.compile(rf"\b{_TITLE}$").search(text, max(0, start - 7), start)
    return title.start() if title else start, end
