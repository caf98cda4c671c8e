"""One tag set and one set of arcs for rules to see, whoever made the tree."""

# ruff: noqa: SIM905  (a list of words reads best as words)

from collections.abc import Iterable, Sequence

from relmark.knowledge.text.parse import Parse

# Raise this with any change, here or in the lexicon, to what a text is parsed to: cached parses depend on it.
REVISION = 3

ARCS = frozenset(
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "
    "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis "
    "punct reparandum root vocative xcomp".split()
)
# The subtypes that are kept. Others differ from one treebank release to the next, so they are dropped.
SUBTYPES = frozenset({"acl:relcl", "aux:pass", "compound:prt", "csubj:pass", "nmod:poss", "nsubj:pass"})
TAGS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())


def _inverted(groups: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, spellings in groups.items() for spelling in spellings.split()}


_TAGS = {tag: tag for tag in TAGS} | _inverted(
    {
        "ADJ": "JJ JJR JJS AFX",
        "ADP": "IN RP",
        "ADV": "RB RBR RBS WRB",
        "AUX": "MD",
        "CCONJ": "CC CONJ",
        "DET": "DT PDT",
        "INTJ": "UH",
        "NOUN": "NN NNS",
        "NUM": "CD",
        "PART": "POS TO",
        "PRON": "EX PRP PRP$ WDT WP WP$",
        "PROPN": "NNP NNPS",
        "PUNCT": ". , : `` '' ( ) -LRB- -RRB- HYPH NFP",
        "SYM": "$ #",
        "VERB": "VB VBD VBG VBN VBP VBZ",
    }
)
# Penn tags that do not tell two universal tags apart, where the arc does.
_TAG_BY_ARC = {("IN", "mark"): "SCONJ", ("TO", "case"): "ADP"}
_ARCS = {arc: arc for arc in ARCS | SUBTYPES} | _inverted(
    {
        "advmod": "neg",
        "aux:pass": "auxpass",
        "compound": "nmod:desc",
        "csubj:pass": "csubjpass",
        "fixed": "mwe",
        "flat": "name foreign",
        "nsubj:pass": "nsubjpass",
        "obj": "dobj",
        "orphan": "remnant",
    }
)
_ENTITY_TYPES = _inverted(
    {
        "PER": "PER PERSON",
        "ORG": "ORG ORGANIZATION ORGANISATION",
        "LOC": "LOC LOCATION GPE FAC FACILITY CITY COUNTRY STATE_OR_PROVINCE",
        "MISC": "MISC NORP NATIONALITY RELIGION IDEOLOGY EVENT LANGUAGE LAW PRODUCT WORK_OF_ART",
    }
)
# The arc of the function word that each arc takes its name from.
_MARKED_BY = {"nmod": "case", "obl": "case", "acl": "mark", "advcl": "mark"}
# Participles that serve as prepositions, whose lemma is the verb's.
_PARTICIPLES = {
    "accord": "according",
    "base": "based",
    "concern": "concerning",
    "exclude": "excluding",
    "follow": "following",
    "give": "given",
    "include": "including",
    "regard": "regarding",
}


def from_columns(
    starts: Sequence[int],
    ends: Sequence[int],
    lemmas: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    arcs: Sequence[str],
    entities: Iterable[tuple[int, int, str]] = (),
) -> Parse:
    """A parse in UD v2, from universal or Penn tags and the arcs of either version of UD.

    `heads` count from 0, with -1 for a root. A word whose head does not exist, or closes a cycle, becomes
    a root. An unknown arc becomes `dep` and an unknown tag `X`. Entities that are not names are dropped.
    """
    lemmas = ["not" if lemma == "n't" else lemma for lemma in map(str.lower, lemmas)]
    heads = _forest(heads)
    plain = ["root" if head < 0 else _arc(arc) for head, arc in zip(heads, arcs, strict=True)]
    tags = [_tag(tag, arc) for tag, arc in zip(tags, plain, strict=True)]
    _upgrade(tags, heads, plain)
    folded = _fold(lemmas, heads, plain)
    folded = ["obl:by" if old.endswith(":agent") else new for old, new in zip(arcs, folded, strict=True)]
    names = [(a, b, _ENTITY_TYPES[kind.upper()]) for a, b, kind in entities if kind.upper() in _ENTITY_TYPES]
    return Parse(list(starts), list(ends), lemmas, tags, heads, folded, names)


def unfolded(arc: str) -> str:
    """The arc without its preposition: `obl` for `obl:by`, but `nmod:poss` as it is."""
    return arc if arc in SUBTYPES else arc.partition(":")[0]


def _arc(label: str) -> str:
    label = label.lower()
    arc = _ARCS.get(label) or _ARCS.get(label.partition(":")[0], "dep")
    return "dep" if arc == "root" else arc


def _tag(tag: str, arc: str) -> str:
    if tag.startswith("VB") and arc in ("aux", "aux:pass", "cop"):
        return "AUX"
    return _TAG_BY_ARC.get((tag, arc)) or _TAGS.get(tag, "X")


def _forest(given: Sequence[int]) -> list[int]:
    heads = [head if 0 <= head < len(given) else -1 for head in given]
    reached_from = [-1] * len(heads)
    for first in range(len(heads)):
        word = first
        while word >= 0 and reached_from[word] < 0:
            reached_from[word] = first
            word = heads[word]
        if word >= 0 and reached_from[word] == first:
            heads[word] = -1
    return heads


def _upgrade(tags: list[str], heads: list[int], arcs: list[str]) -> None:
    """Version 1 has no `obl`, and hangs "and" on the first conjunct instead of the next."""
    next_conjunct: dict[int, int] = {}
    for word in reversed(range(len(heads))):
        head, arc = heads[word], arcs[word]
        if arc == "nmod" and tags[head] == "VERB":
            arcs[word] = "obl"
        elif arc == "conj":
            next_conjunct[head] = word
        elif arc == "cc" and head < word:
            heads[word] = next_conjunct.get(head, head)


def _fold(lemmas: list[str], heads: list[int], arcs: list[str]) -> list[str]:
    markers: dict[int, list[str]] = {}
    for word, arc in enumerate(arcs):
        marker = heads[word] if arc == "fixed" else word
        marked = heads[marker]
        if marked >= 0 and arcs[marker] == _MARKED_BY.get(arcs[marked]) and lemmas[word].isalpha():
            markers.setdefault(marked, []).append(_PARTICIPLES.get(lemmas[word], lemmas[word]))
    return [f"{arc}:{'_'.join(markers[word])}" if word in markers else arc for word, arc in enumerate(arcs)]
