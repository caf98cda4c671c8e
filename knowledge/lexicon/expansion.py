"""One hop from the seeds through WordNet and FrameNet, in the senses that the seeds mean.

Following every sense drifts: "bear" leads to "tolerate", and "capital" to "uppercase". So a seed's sense is
chosen by the other seeds, and a new word comes in only if it usually has that sense.
"""

from collections.abc import Collection, Iterator

from relmark.knowledge.lexicon import table
from relmark.knowledge.lexicon.table import Sense

_USUAL_SHARE = 0.3  # of a word's uses: low enough that a word can have two or three usual senses
_ATTESTED = 2  # uses: narrower words are many, and the rare ones ("bivouac") only lengthen the list


def expand(seed: str, seeds: Collection[str]) -> Iterator[tuple[str, str]]:
    """The words one link away from `seed`, each with the link."""
    others = set(seeds) - {seed}
    meant = _meant_sense(seed, others)
    if meant is None:  # the verb that a noun is made from is safe in any sense: a founder founds
        found = (link for sense in _usual_senses(seed) for link in _derivations(seed, sense))
        yield from ((word, link) for word, link in found if word[-1] == "v" and len(word) < len(seed))
        return
    synonyms = [word for word in table.members(meant.id) if word != seed]
    if frame := _meant_frame(seed, others.union(synonyms, meant.derived)):
        yield from ((word, f"FrameNet {frame}") for word in _kindred(frame, meant))
    for word in synonyms:
        usual = _usual_senses(word)
        # Of words that were never counted, only variants such as "advisor": the rest is slang or antique.
        if any(sense.id == meant.id and (sense.uses or word[:4] == seed[:4]) for sense in usual):
            yield word, "WordNet synonym"
    yield from _derivations(seed, meant)


def _derivations(seed: str, meant: Sense) -> Iterator[tuple[str, str]]:
    for word in meant.derived:
        if any(seed in sense.derived and (sense.uses or word[-1] == "n") for sense in _usual_senses(word)):
            yield word, "WordNet derivation"


def _usual_senses(word: str) -> list[Sense]:
    """With no counts to go by, every sense of a word that has few."""
    senses, uses = table.senses(word), table.uses(word)
    if not uses:
        return senses if len(senses) <= 1 / _USUAL_SHARE else []
    return [sense for sense in senses if sense.uses >= _USUAL_SHARE * uses or sense is senses[0]]


def _meant_sense(seed: str, others: set[str]) -> Sense | None:
    """The sense that touches the most other seeds; failing that, the one that the word mostly has."""

    def support(sense: Sense) -> int:
        near = [word for each in (sense.id, *table.parents(sense.id)) for word in table.members(each)]
        cousins = [
            word
            for synonym in table.members(sense.id)
            for each in table.senses(synonym)
            if each.id == sense.id
            for word in each.derived
        ]
        return len(others.intersection(near + cousins))

    senses = table.senses(seed)
    best = max(senses, key=support, default=None)
    if best and (support(best) or len(senses) == 1 or best.uses > table.uses(seed) / 2):
        return best
    return None


def _meant_frame(seed: str, related: set[str]) -> str | None:
    """The frame with the most related words. Even a word's only frame may be for another of its senses."""
    support = {frame: len(related.intersection(table.members(frame))) for frame in table.frames(seed)}
    return max((frame for frame in support if support[frame]), key=support.__getitem__, default=None)


def _kindred(frame: str, meant: Sense) -> list[str]:
    """A frame's words that have the sense or a narrower one, and those made from them.

    The rest of a frame differs in just what matters: "lack" shares one with "own", and "aunt" with "son".
    """
    words = table.members(frame)
    kin = set()
    for word in words:
        for usual in _usual_senses(word):
            if usual.uses >= _ATTESTED and meant.id in (usual.id, *table.parents(usual.id)):
                kin |= {word, *usual.derived}
    return [word for word in words if word in kin]
