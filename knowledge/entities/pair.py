"""Step three: which two mentions make a candidate."""

from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

from relmark.knowledge.entities.kb import KnowledgeBase, Link
from relmark.knowledge.entities.link import Linked
from relmark.knowledge.entities.recognise import Sentence

MAX_UNLINKED_DISTANCE = 150  # characters between two mentions that no fact links; further pairs are noise


class Pairing(NamedTuple):
    """`links` are the facts from the head to the tail, and `links_back` those the other way."""

    head: Linked
    tail: Linked
    links: list[Link]
    links_back: list[Link]

    @property
    def distance(self) -> int:
        head, tail = self.head.mention, self.tail.mention
        return max(head.start, tail.start) - min(head.end, tail.end)

    @property
    def entities(self) -> tuple[str, str]:
        """Their ids where a fact has settled them, and else the keys of their names."""
        return self.links[0][:2] if self.links else (self.head.name.key, self.tail.name.key)

    def beats(self, rival: Pairing) -> bool:
        """The closer mentions win; but of two readings of the same words, the exact one."""
        ends = zip(
            (self.head.mention, self.tail.mention), (rival.head.mention, rival.tail.mention), strict=True
        )
        if self.links and rival.links and all(a.start < b.end and b.start < a.end for a, b in ends):
            return self.links[0].likeness == "exact"
        return self.distance < rival.distance


def pair(
    mentions: list[Linked], sentence: Sentence, kb: KnowledgeBase, all_pairs: bool
) -> Collection[Pairing]:
    """The given pair; else one for each two entities that a fact links or, with `all_pairs`, for any two."""
    if sentence.given:
        head, tail = mentions
        return [Pairing(head, tail, *kb.links(head.name, tail.name))]
    closest: dict[tuple[str, str], Pairing] = {}
    places = combinations(range(len(mentions)), 2) if all_pairs else kb.may_link([m.name for m in mentions])
    for i, j in places:
        first, second = mentions[i], mentions[j]
        forward, back = kb.links(first.name, second.name)
        if not (forward or back or all_pairs) or second.mention.start < first.mention.end:
            continue
        for pairing in (Pairing(first, second, forward, back), Pairing(second, first, back, forward)):
            if pairing.links or (all_pairs and _worth_pairing(pairing, sentence)):
                rival = closest.get(pairing.entities)
                if not rival or pairing.beats(rival):
                    closest[pairing.entities] = pairing
    return closest.values()


def _worth_pairing(pairing: Pairing, sentence: Sentence) -> bool:
    head, tail = pairing.head, pairing.tail
    named = not sentence.parse or all(end.name.entities or end.mention.type for end in (head, tail))
    return named and head.name.key != tail.name.key and pairing.distance <= MAX_UNLINKED_DISTANCE
