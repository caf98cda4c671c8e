"""From the trees of spaCy's English models (the ClearNLP scheme) to Universal Dependencies.

spaCy lets function words govern: a preposition its noun, "be" its predicate. UD has content words govern.
"""

from collections.abc import Iterable, Sequence

_NOMINAL = frozenset({"NOUN", "PROPN", "PRON", "NUM", "DET", "SYM"})
_PREPOSITIONAL = ("prep", "agent", "dative")
# Labels that only change their name. Those that version 1 of UD shares are left for `universal`.
_RENAMED = {
    "acomp": "xcomp",
    "agent": "obl",
    "attr": "xcomp",
    "dative": "iobj",
    "intj": "discourse",
    "oprd": "xcomp",
    "pcomp": "advcl",
    "pobj": "obl",
    "poss": "nmod:poss",
    "preconj": "cc",
    "predet": "det",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}


class _Tree:
    def __init__(self, lemmas: Sequence[str], tags: Sequence[str], heads: Sequence[int], arcs: Sequence[str]):
        self.lemmas, self.tags, self.heads, self.arcs = lemmas, tags, list(heads), list(arcs)

    def children(self, word: int, *arcs: str) -> list[int]:
        found = [child for child, head in enumerate(self.heads) if head == word]
        return [child for child in found if self.arcs[child] in arcs] if arcs else found

    def deepest_first(self, words: Iterable[int]) -> list[int]:
        def depth(word: int) -> int:
            return 0 if word < 0 else 1 + depth(self.heads[word])

        return sorted(words, key=depth, reverse=True)

    def attach(self, word: int, head: int, arc: str) -> None:
        self.heads[word], self.arcs[word] = head, arc

    def promote(self, word: int, demoted_to: str) -> None:
        """`word` takes the place of its head, and the head's other children."""
        head = self.heads[word]
        for sibling in self.children(head):
            self.heads[sibling] = word
        self.attach(word, self.heads[head], self.arcs[head])
        self.attach(head, word, demoted_to)


def to_universal(
    lemmas: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    arcs: Sequence[str],
    people: Iterable[range] = (),
) -> tuple[list[int], list[str]]:
    """New heads and arcs for a tree with UPOS tags and -1 for its root. `people` are the words of names."""
    tree = _Tree(lemmas, tags, heads, ["compound" if arc == "nmod" else arc for arc in arcs])
    _lower_prepositions(tree)
    _name_modifiers(tree)
    _flatten_conjuncts(tree)
    _lower_copulas(tree)
    for name in people:
        _flatten_name(tree, name)
    return tree.heads, [_RENAMED.get(arc, arc) for arc in tree.arcs]


def _lower_prepositions(tree: _Tree) -> None:
    governors = {head for head, arc in zip(tree.heads, tree.arcs, strict=True) if arc in ("pobj", "pcomp")}
    governors |= {word for word, arc in enumerate(tree.arcs) if arc == "prep"}
    for word in tree.deepest_first(governors):
        # The last choice serves "out of Norby", where the inner phrase has been turned already.
        objects = tree.children(word, "pobj") or tree.children(word, "pcomp") or tree.children(word, "prep")
        if not objects:
            continue
        content = objects[-1]
        clause = tree.arcs[content] == "pcomp" and tree.tags[content] in ("VERB", "AUX")
        for part in tree.children(word, "amod", "advmod", "pcomp"):
            beside = abs(part - word) == 1 and part != content
            if beside and tree.lemmas[part] in ("such", "of", "to", "instead", "rather"):
                tree.attach(part, word, "mark" if clause else "case")
        tree.promote(content, "mark" if clause else "case")
        if tree.arcs[content] in _PREPOSITIONAL:
            tree.arcs[content] = "pcomp" if clause else "prep"


def _name_modifiers(tree: _Tree) -> None:
    """UD names a modifier by what it modifies, which has to be read before the copulas move."""
    for word, (head, arc) in enumerate(zip(tree.heads, tree.arcs, strict=True)):
        of_noun = tree.tags[head] in _NOMINAL
        if arc in ("prep", "npadvmod"):
            tree.arcs[word] = "nmod" if of_noun else "obl"
        elif arc == "pcomp" and of_noun:
            tree.arcs[word] = "acl"
        elif arc == "aux" and tree.lemmas[word] == "to":
            tree.arcs[word] = "mark"
            if tree.arcs[head] == "relcl":  # "a place to live" has no relative clause in UD
                tree.arcs[head] = "acl"


def _flatten_conjuncts(tree: _Tree) -> None:
    """spaCy chains conjuncts, each on the one before. UD hangs them all on the first."""
    for word, arc in enumerate(tree.arcs):
        if arc == "cc":
            later = [conjunct for conjunct in tree.children(tree.heads[word], "conj") if conjunct > word]
            tree.heads[word] = later[0] if later else tree.heads[word]
    for word, arc in enumerate(tree.arcs):
        while arc == "conj" and tree.arcs[tree.heads[word]] == "conj":
            tree.heads[word] = tree.heads[tree.heads[word]]


def _lower_copulas(tree: _Tree) -> None:
    for verb in tree.deepest_first(word for word, lemma in enumerate(tree.lemmas) if lemma == "be"):
        predicates = tree.children(verb, "attr", "acomp")
        if tree.children(verb, "expl"):  # "there is a town" says that it exists, and keeps its verb
            for subject in tree.children(verb, "attr"):
                tree.arcs[subject] = "nsubj"
            continue
        for arcs in (("obl",), ("xcomp", "ccomp"), ("advmod",)):
            predicates = predicates or [word for word in tree.children(verb, *arcs) if word > verb]
        if predicates:
            tree.promote(predicates[0], "cop")


def _flatten_name(tree: _Tree, name: range) -> None:
    """A person's name hangs from its first word in UD, and from its last in spaCy."""
    *given, last = name
    chained = all(tree.arcs[word] == "compound" and tree.heads[word] in name for word in given)
    if given and chained and tree.heads[last] not in name:
        tree.heads[given[0]] = last
        tree.promote(given[0], "flat")
        for word in name[1:]:
            tree.attach(word, given[0], "flat")
