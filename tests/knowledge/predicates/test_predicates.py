from collections.abc import Iterable, Mapping
from dataclasses import replace

import pytest

import relmark
from relmark.job.rule_files import pack
from relmark.knowledge.cache import Cache
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.evidence.built_in import built_in_sources
from relmark.knowledge.evidence.gathering import gather
from relmark.knowledge.evidence.own import own_sources
from relmark.knowledge.evidence.shard import Knowledge
from relmark.knowledge.formats import Facts, read_records
from relmark.knowledge.parsers.stored import OwnParses
from relmark.knowledge.predicates.lfl import lfl_rules
from relmark.knowledge.schema import Relation, Schema
from relmark.knowledge.text.parse import Parse

FOUNDER = Relation(
    "founder", aliases=("founded by",), head_types=("ORG",), tail_types=("PER",), indicators=("set up.v",)
)
SCHEMA = Schema({"founder": FOUNDER, "born": Relation("born", head_types=("PER",), indicators=("bear.v",))})
KB = KnowledgeBase(
    Facts([("Kelp", "founder", "Ada"), ("Kelp", "born", "Ada")], {}),
    {"Kelp": ["/company"], "Ada": ["PERSON"]},
)


@pytest.fixture
def facts(row):
    """The facts about one sentence. A parsed one is written as word/lemma/tag/head/arc, heads from 1."""

    def compute(sentence, *own, entities=(), **constants):
        words = [word.split("/") for word in sentence.split()]
        (record,) = read_records([row(" ".join(word[0] for word in words))])
        if len(words[0]) > 1:
            forms, lemmas, tags, heads, arcs = map(list, zip(*words, strict=True))
            sizes = [len(form.strip("[]{}")) for form in forms]
            starts = [sum(sizes[:i]) + i for i in range(len(sizes))]
            ends = [start + size for start, size in zip(starts, sizes, strict=True)]
            record = replace(
                record,
                parse=Parse(starts, ends, lemmas, tags, [int(h) - 1 for h in heads], arcs, list(entities)),
            )
        shard = Knowledge(KB, SCHEMA, OwnParses() if record.parse else None, Cache(None)).shard([record])
        sources = [*built_in_sources(constants), *own_sources(own)]
        usable = [
            p.name for source in sources for p in source.predicates if record.parse or not p.needs_parse
        ]
        tables = gather(shard, sources, usable)
        rows = {name: [tuple(r.values())[1:] for r in table.to_pylist()] for name, table in tables.items()}
        return {name: {r[0] if len(r) == 1 else r for r in found} for name, found in rows.items() if found}

    return compute


def test_an_active_sentence(facts):
    found = facts(
        "{Ada}/ada/PROPN/2/nsubj founded/found/VERB/0/root [Kelp]/kelp/PROPN/2/obj", Within=["0", "1"]
    )
    assert found["Path"] == {"<obj found >nsubj"}
    assert found["PathArc"] == {"<obj", "obj", ">nsubj", "nsubj"}
    assert found["VerbIndicator"] == found["VerbBetween"] == found["VerbOnPath"] == {"founder"}
    assert (found["TypesFit"], found["TypesClash"], found["RivalIndicator"]) == (
        {"founder"},
        {"born"},
        {"born"},
    )
    assert found["HeadType"] == {"/company", "ORG"}
    assert found["Governor"] == {"found obj HEAD", "found nsubj TAIL"}
    assert (found["Phrase"], found["Within"], found["Distance"]) == ({"TAIL founded HEAD"}, {"1"}, {"1"})
    assert "Linked" in found
    assert not {"HeadFirst", "Negated", "NounLinked", "NounIndicator", "InList"} & found.keys()


def test_the_past_of_find_is_no_indicator(facts):
    assert "VerbIndicator" not in facts(
        "{Ada}/ada/PROPN/2/nsubj found/find/VERB/0/root [Kelp]/kelp/PROPN/2/obj"
    )
    assert "VerbIndicator" not in facts("{Ada} found [Kelp]")


def test_an_apposition_with_a_joined_noun(facts):
    found = facts(
        "{Ada}/ada/PROPN/0/root ,/,/PUNCT/3/punct chief/chief/NOUN/1/appos and/and/CCONJ/5/cc "
        "founder/founder/NOUN/3/conj of/of/ADP/7/case [Kelp]/kelp/PROPN/3/nmod:of"
    )
    assert found["NounOnPath"] == {"founder"}
    assert {"Apposition", "NounLinked"} <= found.keys()


def test_two_roots_mean_no_path(facts):
    found = facts("{Ada}/ada/PROPN/0/root [Kelp]/kelp/PROPN/0/root")
    assert not {"Path", "PathLength", "Linked", "NounLinked"} & found.keys()


def test_an_entity_on_the_path(facts):
    sentence = (
        "{Ada}/ada/PROPN/0/root of/of/ADP/3/case Oslo/oslo/PROPN/1/nmod:of "
        "at/at/ADP/5/case [Kelp]/kelp/PROPN/3/nmod:at"
    )
    assert {"EntityOnPath", "EntityBetween"} <= facts(sentence, entities=[(7, 11, "LOC")]).keys()
    assert not {"EntityOnPath", "EntityBetween"} & facts(sentence).keys()


@pytest.mark.parametrize(
    ("sentence", "name", "expected"),
    [
        ("{Ada} never founded [Kelp]", "Negated", True),
        ("{Ada} didn't found [Kelp]", "Negated", True),
        ("{Ada} not only founded [Kelp]", "Negated", False),
        (
            "{Ada}/ada/PROPN/3/nsubj never/never/ADV/3/advmod ran/run/VERB/0/root [Kelp]/kelp/PROPN/3/obj",
            "Negated",
            True,
        ),
        ("{Ada} , Bo and [Kelp]", "InList", True),
        ("{Ada} left and sold [Kelp]", "InList", False),
        ("{Ada} of the [Kelp]", "Adjoining", True),
        ("{Ada} read the [Kelp] Times", "PartOfName", True),
        ("{Ada} sets up [Kelp]", "VerbBetween", True),
        ("{Ada} sets down [Kelp]", "VerbBetween", False),
        ("{Ada} co-founded [Kelp]", "VerbBetween", True),
        ("[Ada] met {Kelp}", "InKBReversed", True),
        ("[Ada] met {Kelp}", "InKB", False),
    ],
)
def test_holds(facts, sentence, name, expected):
    assert (name in facts(sentence)) is expected


def test_a_users_functions_are_typed_by_their_hints(facts):
    @relmark.predicate
    def shouted(c) -> bool:
        return c.text.endswith("!")

    @relmark.predicate
    def initial(c) -> Iterable[str]:
        return [c.head.name[0], c.head.name[0]]

    @relmark.predicate
    def hunch(c) -> Mapping[relmark.Rel, float]:
        return {"founder": 0.5}

    found = facts("{Ada} met [Kelp] !", shouted, initial, hunch)
    assert (found["Shouted"], found["Initial"], found["Hunch"]) == ({()}, {"K"}, {("founder", 0.5)})
    assert str(hunch) == "Hunch(cand, rel)"
    with pytest.raises(relmark.InputError, match="needs a return type"):
        relmark.predicate(lambda c: True)


def test_the_lfl_pack_is_what_the_generator_writes():
    assert lfl_rules().count("=> Label(c, r)") == lfl_rules().count("=> Label(c, +r)") == 2**5 - 1
    assert pack("lfl").read_text().endswith(lfl_rules())
