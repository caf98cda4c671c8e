"""Derive the shipped table from WordNet and FrameNet.

python -m relmark.knowledge.lexicon.build NLTK_DATA
"""

import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from relmark.engine.files.disk import atomic
from relmark.knowledge.lexicon.table import FORMAT, PATH

_ONE_WORD = re.compile(r"[a-z]+(?:-[a-z]+)?")

Row = tuple[str, ...]


def rows(wordnet: Any, framenet: Any) -> Iterator[Row]:
    """The table's rows, which `table.py` describes, from NLTK's two readers."""
    senses, shown = _common_words(wordnet)
    # Numbering the senses afresh, in the order of the words, keeps the file small.
    numbers: dict[Any, str] = {}
    members = defaultdict(list)
    for word in sorted(senses):
        for lemma in senses[word] if word[-1] in "nv" else ():
            numbers.setdefault(lemma.synset(), str(len(numbers)))
            members[lemma.synset()].append(word)

    frames = {frame.name: _units(frame, senses, wordnet) for frame in framenet.frames()}
    frames_of = defaultdict(list)
    for name, units in sorted(frames.items()):
        for word in units:
            frames_of[word].append(name)
        if units:
            yield name, " ".join(units)

    irregular = defaultdict(list)
    for pos in "nva":
        for form, lemmas in sorted(
            wordnet._exception_map[pos].items()
        ):  # NLTK has no public way to list these
            if known := [
                f"{lemma}.{pos}" for lemma in lemmas if f"{lemma}.{pos}" in senses and lemma != form
            ]:
                yield f"{form}={pos}", " ".join(known)
                for word in known:
                    irregular[word].append(form)

    for word, lemmas in sorted(senses.items()):
        listed = [
            ":".join(
                [numbers[lemma.synset()], str(shown[lemma.key()] or ""), *_derived(lemma, senses)]
            ).rstrip(":")
            for lemma in lemmas
            if word[-1] in "nv"
        ]
        count = str(sum(shown[lemma.key()] for lemma in lemmas) or "")
        yield word, count, " ".join(listed), " ".join(frames_of[word]), " ".join(irregular[word])
    yield from ((pair,) for pair in sorted(_name_pairs(wordnet)))
    for synset, number in numbers.items():
        parents = sorted(numbers[parent] for parent in synset.hypernyms() if parent in numbers)
        yield number, " ".join(members[synset]), " ".join(parents)


def _key(lemma: Any) -> str:
    return f"{lemma.name()}.{lemma.synset().pos().replace('s', 'a')}"


def _common_words(wordnet: Any) -> tuple[dict[str, list[Any]], Counter[str]]:
    """Each word's senses, and how often WordNet's tagged texts show each. Names, like "Paris", stay out."""
    senses, shown = {}, Counter[str]()
    for name in filter(_ONE_WORD.fullmatch, set(wordnet.all_lemma_names())):
        lemmas = wordnet.lemmas(name)
        shown.update({lemma.key(): lemma.count() for lemma in lemmas if lemma.key() not in shown})
        common = [lemma for lemma in lemmas if lemma.name() == name]
        as_common = sum(shown[lemma.key()] for lemma in common)
        as_name = sum(shown[lemma.key()] for lemma in lemmas if lemma.name() != name)
        # "China" is seen more than "china"; "Berlin" and "berlin" are never seen, but the city comes first.
        if as_name > as_common or (not as_common and lemmas and lemmas[0].name() != name):
            continue
        for key in set(map(_key, common)):
            senses[key] = [lemma for lemma in common if _key(lemma) == key]
    return senses, shown


def _name_pairs(wordnet: Any) -> set[str]:
    names = (name for synset in wordnet.all_synsets("n") for name in synset.lemma_names())
    pairs = (" ".join(pair) for name in names for pair in pairwise(name.split("_")))
    return {pair.lower() for pair in pairs if re.fullmatch("[A-Z][a-z]+ [A-Z][a-z]+", pair)}


def _derived(lemma: Any, senses: dict[str, list[Any]]) -> list[str]:
    related = map(_key, lemma.derivationally_related_forms())
    return sorted({word for word in related if word in senses and word[-1] in "nv"})


def _units(frame: Any, senses: dict[str, list[Any]], wordnet: Any) -> list[str]:
    units = set()
    for unit in frame.lexUnit:
        name, _, pos = unit.rpartition(".")
        if pos in ("n", "v"):
            name = re.sub(r"[ _]?[(\[].*", "", name)
            units.add(f"{wordnet.morphy(name, pos)}.{pos}")  # FrameNet lists "born.v", and parsers say "bear"
    return sorted(units & senses.keys())


@click.command()
@click.argument("nltk_data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=PATH)
def main(nltk_data: Path, out: Path) -> None:
    """Build the table from a folder that holds NLTK's `wordnet` and `framenet_v17`."""
    import nltk
    from nltk.corpus import framenet, wordnet

    nltk.data.path.insert(0, str(nltk_data.resolve()))
    try:
        lines = [FORMAT, *("\t".join(row).rstrip("\t") for row in rows(wordnet, framenet))]
    except LookupError as error:
        hint = f"python -m nltk.downloader -d {nltk_data} wordnet omw-1.4 framenet_v17"
        raise click.ClickException(f"NLTK's data is not all there. Run {hint}") from error
    with atomic(out) as scratch:
        scratch.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
