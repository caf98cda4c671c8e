"""N-Triples and N-Quads, and short names for their IRIs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.sources import File, Frame, OnInvalid, reject

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"

_NODE = r"<[^>\s]*+>|_:[^\s<\"]*[^\s.<\"]"
_LITERAL = r'"((?:[^"\\]++|\\.)*+)"(?:@([A-Za-z0-9-]++)|\^\^<[^>]*+>)?'
_TRIPLE = re.compile(
    rf"\s*+({_NODE})\s*+(<[^>\s]*+>)\s*+(?:({_NODE})|{_LITERAL})\s*+(?:<[^>]*+>\s*+)?\.\s*+(?:#|$)"
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U000[0-9A-Fa-f]{5}|U0010[0-9A-Fa-f]{4}|.)")
_CONTROLS = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f"}


def is_ntriples(source: File | Frame) -> bool:
    if isinstance(source, Frame):
        return False
    lines = source.head_lines[:50]
    return source.suffix in (".nt", ".nq", ".ttl") or any(_TRIPLE.match(line) for line in lines)


def read_ntriples(file: File, on_invalid: OnInvalid | None) -> Iterator[tuple[str, str, str, str]]:
    """Subject, predicate, object and the object's language. IRIs keep their angle brackets."""
    for number, line in enumerate(file.lines(), 1):
        if found := _TRIPLE.match(line):
            subject, predicate, node, literal, language = found.groups("")
            parts = subject, predicate, node or literal.strip()
            subject, predicate, value = map(_unescaped, parts) if "\\" in line else parts
            if value:
                yield subject, predicate, value, language.lower()
        elif line.strip() and not line.lstrip().startswith("#"):
            hint = "Each line is <subject> <predicate> <object> and a full stop. Convert Turtle to N-Triples."
            reject(
                InputError("this is not a triple", hint=hint), Location(file.name, number), line, on_invalid
            )


def local_name(term: str) -> str:
    """`Q1` of `<http://example.org/Q1>`. Anything but an IRI is its own name."""
    if not (term.startswith("<") and term.endswith(">") and ":" in term):
        return term
    iri = term[1:-1].rstrip("/#")
    # DBpedia's names may hold slashes, as AC/DC does.
    name = iri.partition("/resource/")[2] or iri[max(iri.rfind("/"), iri.rfind("#")) + 1 :]
    return unquote(name).strip() or term


def short_names(terms: Iterable[str]) -> dict[str, str]:
    """Each IRI's local name, or all of it where two IRIs would share one."""
    names = {term: name for term in terms if (name := local_name(term)) != term}
    uses = Counter(names.values())
    return {term: name if uses[name] == 1 else term[1:-1] for term, name in names.items()}


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _CONTROLS.get(found[1], found[1])

    # Some writers escape a character as two surrogates.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
