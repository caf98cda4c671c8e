import random

import pytest

from relmark.knowledge.parsers.spacy_scheme import to_universal
from relmark.knowledge.parsers.universal import from_columns

# spaCy's tree as lemma/tag/head/arc, then the UD tree as arc>head.
TREES = {
    "passive": (
        "kelp/PROPN/found/nsubjpass be/AUX/found/auxpass found/VERB//ROOT "
        "by/ADP/found/agent ada/PROPN/by/pobj",
        "nsubj:pass>found aux:pass>found root> case>ada obl:by>found",
    ),
    "copula": (
        "ada/PROPN/be/nsubj be/AUX//ROOT head/NOUN/be/attr of/ADP/head/prep kelp/PROPN/of/pobj",
        "nsubj>head cop>head root> case>kelp nmod:of>head",
    ),
    "copula with a place": (
        "kelp/PROPN/be/nsubj be/AUX//ROOT in/ADP/be/prep norby/PROPN/in/pobj",
        "nsubj>norby cop>norby case>norby root>",
    ),
    "existence": ("there/PRON/be/expl be/VERB//ROOT town/NOUN/be/attr", "expl>be root> nsubj>be"),
    "conjuncts": (
        "ada/PROPN//ROOT bo/PROPN/ada/conj and/CCONJ/bo/cc cy/PROPN/bo/conj",
        "root> conj>ada cc>cy conj>ada",
    ),
    "conjoined prepositions": (
        "live/VERB//ROOT in/ADP/live/prep a/PROPN/in/pobj or/CCONJ/in/cc near/ADP/in/conj b/PROPN/near/pobj",
        "root> case>a obl:in>live cc>b case>b conj>a",
    ),
    "two prepositions": (
        "move/VERB//ROOT out/ADP/move/prep of/ADP/out/prep norby/PROPN/of/pobj",
        "root> case>norby case>norby obl:out_of>move",
    ),
    "clause after a preposition": (
        "leave/VERB//ROOT after/ADP/leave/prep found/VERB/after/pcomp kelp/PROPN/found/dobj",
        "root> mark>found advcl:after>leave obj>found",
    ),
    "relative clause": (
        "ada/PROPN//ROOT who/PRON/be/nsubj be/AUX/ada/relcl mayor/NOUN/be/attr",
        "root> nsubj>mayor cop>mayor acl:relcl>ada",
    ),
    "name with a title and an apposition": (
        "dr./PROPN/Voss/compound Ada/PROPN/Voss/compound Voss/PROPN//ROOT mayor/NOUN/Voss/appos",
        "compound>Ada root> flat>Ada appos>Ada",
    ),
}


@pytest.mark.parametrize(("given", "wanted"), TREES.values(), ids=TREES)
def test_trees(given, wanted):
    lemmas, tags, governors, arcs = zip(*(word.split("/") for word in given.split()), strict=True)
    heads = [lemmas.index(governor) if governor else -1 for governor in governors]
    people = [range(lemmas.index("Ada"), lemmas.index("Voss") + 1)] if "Ada" in lemmas else []
    parse = from_columns(heads, heads, lemmas, tags, *to_universal(lemmas, tags, heads, arcs, people))
    shown = [f"{arc}>{lemmas[head] * (head >= 0)}" for head, arc in zip(parse.heads, parse.arcs, strict=True)]
    assert shown == wanted.split()


def test_any_tree_stays_one_tree():
    rng = random.Random(0)
    labels = ["prep", "pobj", "pcomp", "attr", "conj", "cc", "compound", "compound", "advmod", "expl", "aux"]
    for _ in range(3000):
        size = rng.randint(2, 9)
        order = rng.sample(range(size), size)
        heads = [rng.choice(order[: order.index(word)] or [-1]) for word in range(size)]
        arcs = ["ROOT" if head < 0 else rng.choice(labels) for head in heads]
        lemmas, tags = rng.choices(["be", "of", "to", "x"], k=size), rng.choices(["NOUN", "VERB"], k=size)
        start = rng.randrange(size)
        heads, _ = to_universal(lemmas, tags, heads, arcs, [range(start, min(size, start + 3))])
        reached = {-1}
        for _ in heads:
            reached |= {word for word, head in enumerate(heads) if head in reached}
        assert heads.count(-1) == 1 and len(reached) == size + 1
