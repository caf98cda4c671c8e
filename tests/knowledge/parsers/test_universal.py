import random

from relmark.knowledge.parsers.universal import from_columns, unfolded


def build(sentence, entities=()):
    """Words are lemma/tag/head/arc, with heads from 1."""
    lemmas, tags, heads, arcs = zip(*(word.split("/") for word in sentence.split()), strict=True)
    places = range(len(lemmas))
    return from_columns(places, places, lemmas, tags, [int(head) - 1 for head in heads], arcs, entities)


def test_version_1_with_penn_tags_equals_version_2():
    old = "Kelp/NNP/3/nsubjpass be/VBD/3/auxpass found/VBN/0/ROOT by/IN/5/case Ada/NNP/3/nmod"
    new = "kelp/PROPN/3/nsubj:pass be/AUX/3/aux:pass found/VERB/0/root by/ADP/5/case ada/PROPN/3/obl:agent"
    parse = build(old + " and/CC/5/cc Bo/NNP/5/conj")
    assert parse == build(new + " and/CCONJ/7/cc bo/PROPN/5/conj")
    assert parse.arcs == ["nsubj:pass", "aux:pass", "root", "case", "obl:by", "cc", "conj"]


def test_prepositions_and_markers_are_folded():
    assert (
        build("firm/NOUN/0/root such/ADJ/4/case as/ADP/2/fixed kelp/PROPN/1/nmod").arcs[3] == "nmod:such_as"
    )
    assert build("firm/NOUN/0/root include/VERB/3/case kelp/PROPN/1/nmod").arcs[2] == "nmod:including"
    assert build("leave/VERB/0/root to/PART/3/mark work/VERB/1/advcl").arcs[2] == "advcl:to"
    assert build("ada/PROPN/3/nmod:poss 's/PART/1/case firm/NOUN/0/root").arcs[0] == "nmod:poss"
    assert build("die/VERB/0/root monday/PROPN/1/obl:tmod").arcs[1] == "obl"
    assert [unfolded(arc) for arc in ("obl:by", "acl:relcl", "obj")] == ["obl", "acl:relcl", "obj"]


def test_only_names_are_entities():
    entities = [(0, 1, "PERSON"), (1, 2, "DATE"), (2, 3, "GPE"), (3, 4, "norp"), (4, 5, "CARDINAL")]
    assert build("a/X/0/root", entities).entities == [(0, 1, "PER"), (2, 3, "LOC"), (3, 4, "MISC")]


def test_any_heads_become_a_forest_and_sound_ones_stay():
    def reaches_root(heads, word):
        for _ in heads:
            word = heads[word]
            if not 0 <= word < len(heads):
                return word == -1
        return False

    rng = random.Random(0)
    for _ in range(500):
        size = rng.randint(1, 8)
        given = [rng.randint(-2, size) for _ in range(size)]
        parse = from_columns(range(size), range(size), "w" * size, "X" * size, given, ["odd"] * size)
        for word, head in enumerate(parse.heads):
            assert reaches_root(parse.heads, word)
            assert head == given[word] or (head == -1 and not reaches_root(given, word))
            assert parse.arcs[word] == ("root" if head < 0 else "dep")
