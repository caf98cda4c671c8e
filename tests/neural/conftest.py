import random
import re
from types import SimpleNamespace

import pytest

from relmark.knowledge.cache import Cache
from relmark.knowledge.schema import Relation, Schema
from relmark.knowledge.text.records import Candidate, Mention
from relmark.neural import NeuralSettings

PEOPLE = ["Ada Moreno", "Tom Okafor", "Li Wei", "Sara Novak", "Ivan Petrov", "Maya Singh", "Paul Berg"]
FIRMS = ["Acme", "Northwind", "Globex", "Initech", "Brightly", "Hexagon Labs"]
CITIES = ["Lisbon", "Chicago", "Osaka", "Nairobi", "Lyon", "Perth"]
TEMPLATES = {
    "founded_by": ["[F] was founded by {P}", "{P} founded [F]", "[F] was set up by {P}"],
    "born_in": ["[P] was born in {C}", "[P], a native of {C}, spoke", "[P] was born near {C}"],
    "NA": ["[P] once visited {C}", "[F] was sued by {P}", "[P] flew over {C}"],
}


def parse(marked):
    """A candidate from a text with [head] and {tail} marked in it."""
    text = re.sub(r"[\[\]{}]", "", marked)

    def mention(opening, closing):
        start, end = (len(re.sub(r"[\[\]{}]", "", marked[: marked.index(m)])) for m in (opening, closing))
        return Mention(start, end, text[start:end])

    return Candidate(text, mention("[", "]"), mention("{", "}"))


@pytest.fixture(scope="session")
def candidate():
    return parse


@pytest.fixture(scope="session")
def settings():
    return NeuralSettings(encoder="sentence-transformers/all-MiniLM-L6-v2", rounds=2, tuned_depth=1 / 6)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("neural-cache"))


@pytest.fixture(scope="session")
def toy():
    """Two relations and the null label, each said in three ways."""
    draw, candidates, gold = random.Random(0), [], []
    names = {"P": PEOPLE, "F": FIRMS, "C": CITIES}
    for row in range(135):
        relation = list(TEMPLATES)[row % 3]
        marked = re.sub(
            r"\b[PFC]\b", lambda slot: draw.choice(names[slot[0]]), TEMPLATES[relation][row // 3 % 3]
        )
        candidates.append(parse(f"In {1850 + row}, {marked}."))
        gold.append(relation)
    schema = Schema({name: Relation(name) for name in ("founded_by", "born_in")}, True, "NA")
    return SimpleNamespace(candidates=candidates, gold=gold, schema=schema)
