import random
import unicodedata

import pytest

from relmark.knowledge.cache import Cache
from relmark.knowledge.entities.documents import CandidateFinder
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.entities.recognise import Sentence, recognise
from relmark.knowledge.formats import Facts, read_records

TRIPLES = [
    ("Kelp Labs Inc.", "founder", "Ada M. Voss"),
    ("Q7", "founder", "Bo Lindqvist"),
    ("Norby", "twin", "Zürich"),
    ("Norby", "twin", "Mobile"),
    ("Norby", "twin", "Staten Island"),
    ("Norby", "twin", "California"),
]
KB = KnowledgeBase(
    Facts(TRIPLES, {"Q7": ["Northern Timber Works", "Timberworks"]}), {"Bo Lindqvist": ["/person/author"]}
)


def found(text, all_pairs=False):
    table = CandidateFinder(KB, None, Cache(None), all_pairs).find(list(read_records([{"text": text}])))
    kinds = ("exact", "short", "approximate")
    return [(r["head_name"], r["tail_name"], *(k for k in kinds if r[k])) for r in table.to_pylist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada M. Voss runs Kelp Labs Inc. now", [("Kelp Labs Inc.", "Ada M. Voss", "exact")]),
        ("ADA M. VOSS runs kelp labs inc .", [("kelp labs inc", "ADA M. VOSS", "exact")]),
        ("Timberworks hired Bo\u00a0Lindqvist", [("Timberworks", "Bo\u00a0Lindqvist", "exact")]),
        ("Ms. Voss runs Kelp Labs Inc.", [("Kelp Labs Inc.", "Ms. Voss", "short")]),
        ("so mr. lindqvist left timberworks", [("timberworks", "mr. lindqvist", "short")]),
        ("Then Senator Lindqvist left Timberworks", [("Timberworks", "Lindqvist", "short")]),
        ("Timberworks paid Lindqvist", [("Timberworks", "Lindqvist", "short")]),
        ("Bo Lindqvist left N.T.W. early", [("N.T.W.", "Bo Lindqvist", "short")]),
        ("Ada Voss runs Kelp Labs Inc.", [("Kelp Labs Inc.", "Ada Voss", "approximate")]),
        ("Bo Lindquist left Timberworks", [("Timberworks", "Bo Lindquist", "approximate")]),
        ("Eva Lindqvist left Timberworks", []),
        ("Norby has an Island", []),
        ("Norby has a Californian mayor", []),
        ("Norby sells mobile phones", []),
        ("Norbyville is like Mobile", []),
        ("Norby is far. Mobile is near.", []),
    ],
)
def test_names(text, expected):
    assert found(text) == expected


def test_another_unicode_form_matches_and_keeps_the_users_spelling():
    decomposed = unicodedata.normalize("NFD", "Zürich")
    assert found(f"İ ß Norby and {decomposed}.") == [("Norby", decomposed, "exact")]


def test_a_repeated_name_gives_the_closest_pair():
    records = list(read_records([{"text": "Norby, as all in Norby know, loves Mobile"}]))
    assert CandidateFinder(KB, None, Cache(None)).find(records)["head_start"].to_pylist() == [17]


def test_all_pairs_includes_names_that_no_fact_has():
    assert sorted(found("Ida Brandt met Olle Strand", True)) == [
        ("Ida Brandt", "Olle Strand"),
        ("Olle Strand", "Ida Brandt"),
    ]


def test_known_names_agree_with_a_naive_longest_match():
    rng = random.Random(1)
    for _ in range(100):
        names = {" ".join(rng.choices(["aa", "bb", "cc"], k=rng.randint(1, 3))) for _ in range(5)}
        kb = KnowledgeBase(Facts([(name, "r", "zz") for name in names], {}), {})
        words, expected, i = rng.choices(["aa", "bb", "cc", "dd"], k=12), [], 0
        while i < len(words):
            size = max(
                (n for n in (1, 2, 3) if i + n <= 12 and " ".join(words[i : i + n]) in names), default=0
            )
            expected += [(3 * i, 3 * (i + size) - 1)] * bool(size)
            i += size or 1
        assert [s.mention[:2] for s in recognise(Sentence(None, 0, 0, " ".join(words)), kb)] == expected


def test_only_pairs_that_may_link_do():
    rng = random.Random(2)
    spellings = [
        "Ada M. Voss",
        "Ada Voss",
        "Ms. Voss",
        "Kelp Labs Inc.",
        "Kelp Labs",
        "Timberworks",
        "Lindqvist",
    ]
    spellings += ["Bo Lindquist", "Bo Lindqvist", "N.T.W.", "Norby", "Mobile", "Nobody"]
    for _ in range(200):
        names = [KB.name(spelling, is_person=rng.random() < 0.5) for spelling in rng.sample(spellings, 5)]
        linked = {(i, j) for j in range(5) for i in range(j) if any(KB.links(names[i], names[j]))}
        assert linked <= set(KB.may_link(names))
