"""A parsed text in Universal Dependencies, whichever parser made it."""

from typing import NamedTuple


class Parse(NamedTuple):
    """Parallel lists, one entry a word. Offsets count characters of the user's own text.

    `heads` are word indices from 0, with -1 for a root; there may be several roots. `arcs` are UD
    labels with the preposition folded in (`obl:by`, `nmod:of`). `tags` are UPOS. Lemmas are lower case.
    `entities` are (start, end, type) in characters, with type PER, ORG, LOC or MISC.
    """

    starts: list[int]
    ends: list[int]
    lemmas: list[str]
    tags: list[str]
    heads: list[int]
    arcs: list[str]
    entities: list[tuple[int, int, str]]
