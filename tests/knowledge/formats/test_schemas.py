import random

import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.formats import read_schema, schema_text
from relmark.knowledge.schema import Relation, Schema

TWO = {"founder": Relation("founder"), "owner": Relation("owner")}


def test_write_then_read(save):
    rng = random.Random(0)

    def text():
        pieces = ["a", "é", " ", '"', ",", ";", "|", "\\", "\t", "\n", "\r", "#", "'", "="]
        return "".join(rng.choices(pieces, k=rng.randint(1, 5))).strip() or "b"

    def texts():
        return tuple(text() for _ in range(rng.randrange(3)))

    for _ in range(300):
        hypotheses = tuple(f"{{head}} {words} {{tail}}" for words in texts())
        relations = [
            Relation(name, text(), texts(), texts(), texts(), hypotheses, texts(), texts())
            for name in texts()
        ]
        schema = Schema(
            {r.name: r for r in relations}, rng.choice([None, True, False]), rng.choice([None, "Other"])
        )
        assert read_schema(save(schema_text(schema), "schema.tsv")) == schema


@pytest.mark.parametrize(
    "content",
    [
        {"NA": 0, "founder": 1, "owner": 2},
        {"NA": "0", "founder": "1", "owner": "2"},
        [{"id": 0, "relation": "NA"}, {"relation": "founder"}, {"relation": "owner"}],
        {"0": "founder", "1": "NA", "2": "owner"},
        ["founder", "owner", "NA"],
        "founder\nowner\nNA\n",
        "Relation,Notes\nfounder,x\n#boss,left out for now\nowner,\nNA,\n",
        "# Null: NA;;\r\nrelation;aliases;vetoes\r\nfounder;;\r\nowner;;\r\n",
    ],
)
def test_other_shapes(save, content):
    assert read_schema(save(content)) == Schema(TWO, None, "NA")


def test_all_faults_come_at_once(save):
    path = save(
        "# format: 2\n# exclusive: sometimes\nrelation\thypotheses\tindicaters\n"
        "a\t{head} is {tial}\nb\t{head.x} {tail}\nc\t{head} alone\nd\t{head} {tail} {\ne\ne\n\tx\n"
    )
    with pytest.raises(InputError) as caught:
        read_schema(path)
    assert sorted(fault.location.line for fault in caught.value.faults) == [1, 2, 3, 4, 5, 6, 7, 9, 10]
    for message in ("Upgrade relmark", "Did you mean indicators", "listed twice", "needs {head} and {tail}"):
        assert message in str(caught.value)
