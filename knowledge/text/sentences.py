"""Cutting raw text into sentences, the same way whichever parser runs."""

# ruff: noqa: SIM905  (a list of words reads best as words)

import re
from itertools import pairwise

# These stand before a name or a number, so a full stop after one never ends a sentence.
TITLES = frozenset(
    "adm amb brig capt cmdr col cpl dr drs fr ft gen gov hon lt maj messrs mlle mme mr mrs ms msgr "
    "mt pres prof pvt rep reps rev sen sens sgt spc ste supt v vs".split()
)
ABBREVIATIONS = TITLES | frozenset(
    "jan feb aug sep sept oct nov dec apr jr sr esq inc corp co cos ltd bros assn dept univ st ave "
    "blvd rd ala ariz calif colo conn fla ga ind kan kans ky md mich minn mo mont neb nev okla tenn "
    "tex va vt wis wyo ont etc approx cf vol pp".split()
)
# Abbreviations when they have a capital, and ordinary words otherwise.
CAPITALISED = frozenset("Ark Del Ill La Mar Mass Me Miss No Nos Ore Pa Wash Fig".split())

# After "U.S." or "Inc.", a capital proves nothing, unless its word has no other use for one.
_OPENERS = frozenset(
    "A After Also Although An And As At But For He Her His However I If In It Its Last Many Now On "
    "Our She Since So Some That The Their Then There These They This Those We When While Yet You".split()
)
# A blank line; or a stop, the quotes that it closes, and a word to follow. Starting with one set of
# characters lets the search skip the rest of the text quickly.
_BREAK = re.compile(
    r"""[.!?\n](?:(?<=\n)[^\S\n]*+\n
    | (?<!\n)(?P<closers>(?:["'”’)\]]|\ ''(?=\ )|\ -RRB-){0,4}+)
      (?=\s++(?:["'`“‘(\[\ ]|-LRB-){0,8}+(?P<next>[^\W\d_]\w*+\.?|\d)))""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.]*\Z")
_LOOK_BACK = 12  # characters: more than any abbreviation


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence, without the space around it. In doubt, the text stays whole."""
    cuts = [0]
    for found in filter(_ends_sentence, _BREAK.finditer(text)):
        # Tokenised text writes '' for both quotes: it opens the next sentence unless this one has one open.
        sentence = text[cuts[-1] : found.start()]
        opens = found["closers"] == " ''" and (sentence.count("''") + sentence.count("``")) % 2 == 0
        cuts.append(found.start() + 1 if opens else found.end())
    spans = []
    for start, end in pairwise([*cuts, len(text)]):
        if piece := text[start:end].lstrip():
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return spans


def _ends_sentence(found: re.Match[str]) -> bool:
    text, stop, following = found.string, found.start(), found["next"]
    if following is None:
        return True
    if not following[0].isupper():
        return False
    word = _LAST_WORD.findall(text, max(0, stop - _LOOK_BACK), stop)[0]
    if text[stop] != ".":  # "Yahoo! Inc." and '"Why?" Ms. Voss asked' go on
        return following in _OPENERS or not (found["closers"] or word.istitle())
    if word.lower() in TITLES or (not word and text.endswith(". ", 0, stop)):  # or a spaced ellipsis
        return False
    initials = word.rpartition(".")[2]
    if word.lower() in ABBREVIATIONS or word in CAPITALISED or (len(initials) == 1 and initials.isalpha()):
        return following in _OPENERS
    return not word.endswith(".") or following in _OPENERS
