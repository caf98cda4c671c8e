"""The part of a dependency tree that joins two mentions."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from relmark.knowledge.text.parse import Parse
from relmark.knowledge.text.records import Mention


class DependencyPath(NamedTuple):
    """From the head's word to the tail's. `arcs[i]` leads from `words[i]` to `words[i + 1]`.

    An arc starts with `<` going up to a governor and `>` going down. Both lists are empty when the
    mentions are in different trees.
    """

    words: list[int]
    arcs: list[str]

    def text(self, parse: Parse) -> str:
        """Such as `<obj found >nsubj`, for "TAIL founded HEAD"."""
        inner = [parse.lemmas[word] for word in self.words[1:-1]]
        return " ".join(part for step in zip(self.arcs, [*inner, ""], strict=False) for part in step if part)


def words_of(parse: Parse, mention: Mention) -> range:
    return range(bisect_right(parse.ends, mention.start), bisect_left(parse.starts, mention.end))


def path_between(parse: Parse, head: Mention, tail: Mention) -> DependencyPath:
    up, down = _ancestry(parse, head), _ancestry(parse, tail)
    if not up or not down or up[-1] != down[-1]:
        return DependencyPath([], [])
    top = up[-1]
    while up and down and up[-1] == down[-1]:
        top = up.pop()
        down.pop()
    down.reverse()
    arcs = ["<" + parse.arcs[word] for word in up] + [">" + parse.arcs[word] for word in down]
    return DependencyPath([*up, top, *down], arcs)


def _ancestry(parse: Parse, mention: Mention) -> list[int]:
    """From the mention's highest word up to the root."""
    inside = words_of(parse, mention)
    chains = []
    for word in reversed(inside):
        if parse.heads[word] not in inside:
            chain = [word]
            while parse.heads[chain[-1]] >= 0:
                chain.append(parse.heads[chain[-1]])
            chains.append(chain)
    return min(chains, key=len, default=[])
