import json
from pathlib import Path

import pytest

import relmark
from relmark.engine.errors import InputError
from relmark.exports import DOCUMENT_FORMATS, export
from relmark.knowledge.formats import read_records
from relmark.knowledge.text.records import Reference

TITLE = "Fen Mills"
SENTENCES = [
    "Ida Quill was born in Harrow.",
    "It rained.",
    "She founded Tide\nWorks, Inc.",
    "It lies in Oxbow.",
]
CORPUS = [{"id": "d/1", "title": TITLE, "text": "  ".join(SENTENCES)}, {"id": "d2", "text": "Nothing."}]
FACTS = {
    ("Ida Quill", "place of birth", "Q7"),
    ("Tide Works, Inc.", "/org/founder", "Ida Quill"),
    ("Fen Mills", "site", "Oxbow"),
    ("Ida Quill", "visited", "Oxbow"),
}
PUBTATOR = """\
8|t|Marlexin in mice.
8|a|It gave arm and leg pain. Brexa did not. Marlexin (MX) is new.
8\t0\t8\tMarlexin\tChemical\tD1
8\t26\t42\tarm and leg pain\tDisease\tD3|D4
8\t44\t49\tBrexa\tChemical\t-1
8\t59\t67\tMarlexin\tChemical\tD1
8\t69\t71\tMX\tChemical\tD1
8\tcauses\tD1\tD3
8\tcauses\tD1\tD4

"""


def label(relation, *ends):
    """A row as a run writes it. An end is its sentence's number, its words and what else is known."""
    texts, whole = [TITLE, *SENTENCES], CORPUS[0]["text"]
    first, last = sorted(number for number, *_ in ends)
    text = texts[first] if first == last else f"{texts[first]} … {texts[last]}"
    row = {"document": "d/1", "text": text, "line": 1, "offset": whole.index(texts[first]) if first else None}
    row |= {"sentences": [end[0] for end in ends], "relation": relation, "probability": 0.9}
    if first != last:
        row["gap"] = [len(texts[first]), len(texts[first]) + 3]
    for key, (number, words, more) in zip("ht", ends, strict=True):
        row[key] = {"name": words, "pos": [text.index(words), text.index(words) + len(words)]} | more
        if number != first:
            row[key]["document_pos"] = [whole.index(words), whole.index(words) + len(words)]
    return row


SHE = (3, "She", {"name": "Ida Quill", "mention": "She", "link": "pronoun"})
ROWS = [
    label("/org/founder", (3, "Tide\nWorks, Inc.", {}), SHE),
    label(
        "place of birth", (1, "Ida Quill", {"type": "PER"}), (1, "Harrow", {"id": "Q7", "type": "a place"})
    ),
    label("site", (0, "Fen Mills", {}), (4, "Oxbow", {})),
    label("visited", (1, "Ida Quill", {"type": "PER"}), (4, "Oxbow", {})),
    label("NA", (1, "Harrow", {"id": "Q7"}), (4, "Oxbow", {})),
]


def facts(record):
    names = [" ".join((e.id or e.mentions[0].name).split()) for e in record.annotations.entities]
    return {(names[fact.head], fact.relation, names[fact.tail]) for fact in record.annotations.facts}


def letters(text):
    return "".join(text.split())


@pytest.mark.parametrize("format", DOCUMENT_FORMATS)
@pytest.mark.parametrize("corpus", [CORPUS, None])
@pytest.mark.parametrize("via", [None, "csv"])
def test_rows_become_a_document(tmp_path, format, corpus, via):
    rows = export(ROWS, via, tmp_path / "rows") if via else ROWS
    export(rows, format, tmp_path / "out", corpus=corpus)
    (record,) = read_records(tmp_path / "out")
    assert record.id == "d/1" and facts(record) == FACTS
    kept = [sentence for sentence in SENTENCES if corpus or sentence != "It rained."]
    assert letters(record.text) == letters("".join([TITLE, *kept]))
    found = {
        tuple(letters(record.text[m.start : m.end]) for m in e.mentions) for e in record.annotations.entities
    }
    ida = ("IdaQuill",) if format == "pubtator" else ("IdaQuill", "She")
    assert found == {("FenMills",), ida, ("Harrow",), ("TideWorks,Inc.",), ("Oxbow",)}


def test_offsets_are_those_of_the_user_s_text(tmp_path):
    export(ROWS[:1], "brat", tmp_path, corpus=CORPUS)
    assert (tmp_path / "d/1.txt").read_text() == CORPUS[0]["text"]
    assert (tmp_path / "d/1.ann").read_text().startswith("T1\tEntity 55 59;60 71\tTide Works, Inc.\n")


@pytest.mark.parametrize("format", DOCUMENT_FORMATS)
def test_there_and_back(here, format):
    export(here("in", PUBTATOR), format, Path("there"))
    export("there", "pubtator", Path("back"))
    (before,), (after,) = read_records("in"), read_records("back")
    assert facts(after) == facts(before) and len(after.annotations.entities) == 4
    if format in ("pubtator", "brat"):
        assert Path("back").read_text() == PUBTATOR


def test_docred_has_sentences_and_evidence_and_spert_its_types(here):
    export(ROWS, "docred", Path("a.json"), corpus=CORPUS)
    (row,) = json.loads(Path("a.json").read_text())
    assert row["sents"][:3] == [["Fen", "Mills"], [*SENTENCES[0][:-1].split(), "."], ["It", "rained", "."]]
    assert [fact["evidence"] for fact in row["labels"]][:2] == [[3], [1]]
    export("a.json", "docred", Path("b.json"))
    assert Path("b.json").read_text() == Path("a.json").read_text()
    _, types = export("a.json", "spert", Path("c.json"))
    assert json.loads(types.read_text())["relations"].keys() == {relation for _, relation, _ in FACTS}


def test_a_mention_keeps_its_sentences_together(here, row):
    export([row("[Go away. Now] is by {Ida}. It sold.", relation="author")], "docred", Path("a.json"))
    (document,) = json.loads(Path("a.json").read_text())
    assert [len(words) for words in document["sents"]] == [8, 3] and document["title"] == "1"


@pytest.mark.parametrize("format", ["opennre", "csv", "parquet", "labelstudio"])
def test_a_pronoun_survives_the_exports_of_candidates(tmp_path, format):
    export(ROWS, format, tmp_path / "out")
    found, given = (
        [(r.text, r.head, r.tail) for r in read_records(rows)] for rows in (tmp_path / "out", ROWS)
    )
    assert found == given and type(found[0][2]) is Reference


def test_annotated_documents_give_candidates(here):
    export(here("in", PUBTATOR), "triples", Path("out"))
    rows = map(json.loads, Path("out").read_text().splitlines())
    assert {(row["head"], row["tail"], row["sentences"][0]["document"]) for row in rows} == {
        ("D1", "D3", "8"),
        ("D1", "D4", "8"),
    }
    with pytest.raises(InputError, match="no relations marked"):
        export(here("bare", PUBTATOR.partition("8\tcauses")[0]), "opennre", Path("out"))


def test_a_run_finds_its_corpus_again(here, cli, caplog):
    corpus, kb = here("corpus.txt", PUBTATOR), here("kb.tsv", "head\trelation\ttail\nD1\tgives\tD4\n")
    relmark.label(
        relmark.Inputs(corpus, kb=kb, parser="none", neural=False, threshold=0.001), out="labels.jsonl"
    )
    export("labels.jsonl", "pubtator", Path("out"))
    assert Path("out").read_text() == PUBTATOR.partition("8\tcauses")[0] + "8\tgives\tD1\tD4\n\n"
    here("corpus.txt", PUBTATOR.replace("It gave", "We gave"))
    export("labels.jsonl", "pubtator", Path("out"))
    assert "the corpus does not have this passage" in caplog.text
    assert [facts(record) for record in read_records("out")] == [{("D1", "gives", "D4")}]
    result = cli("export", "labels.jsonl", "--format", "brat", "--out", "x", "--corpus", corpus, status=1)
    assert "the corpus does not have this passage" in result.stderr and not Path("x").exists()


@pytest.mark.parametrize("gone", [False, True])
def test_a_file_that_is_one_document_stays_one(here, gone):
    corpus = here("texts/a.txt", "Ida Quill runs Fen Mills.\n\nBo Lund runs Tide Works.\n")
    kb = here("kb.tsv", "head\trelation\ttail\nIda Quill\truns\tFen Mills\nBo Lund\truns\tTide Works\n")
    settings = {"format": "document", "parser": "none", "neural": False, "threshold": 0.001}
    relmark.label(relmark.Inputs(corpus.parent, kb=kb, **settings), out="labels.jsonl")
    text = corpus.read_text()
    if gone:
        corpus.unlink()
        corpus.parent.rmdir()
    (record,) = read_records(export("labels.jsonl", "brat", Path("out")))
    assert record.id == "a.txt" and record.text == (" ".join(text.split()) if gone else text)
    assert facts(record) == {("Ida Quill", "runs", "Fen Mills"), ("Bo Lund", "runs", "Tide Works")}


def test_ids_neither_leave_the_folder_nor_collide(here, row):
    ids = [
        "../up",
        "/root",
        "a",
        "A",
        "a",
        "a-2",
        "a.txt/b",
        "",
        ".",
        "readme",
        "x" * 300,
        "é" * 300,
        "b\\c\n",
    ]
    rows = [row(f"[Ida] met {{Bo}} {n}", id=id, relation="met") for n, id in enumerate(ids)]
    assert export(rows, "brat", Path("in/out")) == [Path("in/out")]
    assert {path.parent for path in Path().rglob("*") if path.is_file()} == {Path("in/out")}
    assert sorted(record.text for record in read_records("in/out")) == sorted(row["text"] for row in rows)


def test_a_folder_is_written_whole_and_spares_what_is_not_its_own(here, row):
    rows = [row(f"[Ida] met {{Bo}} {id}", id=id, relation="met") for id in ("a", "link/b")]
    export(rows[:1], "brat", Path("data"))
    with pytest.raises(InputError, match="is an input"):
        export("data", "brat", Path("data"))
    Path("out").mkdir()
    Path("out/link").symlink_to(Path("data").absolute())
    with pytest.raises(InputError, match="leaves the folder"):
        export(rows, "brat", Path("out"))
    assert [path.name for path in Path("out").iterdir()] == ["link"]


@pytest.mark.parametrize(("relation", "written"), [("r\0", "r\ufffd"), ("7", "_7")])
def test_pubtator_reads_back_despite_nuls_and_numbers(here, row, relation, written):
    export(here("l.jsonl", [row("{Ida} founded [Kelp \0]", relation=relation)]), "pubtator", Path("out.txt"))
    (document,) = read_records(Path("out.txt"))
    assert [fact.relation for fact in document.annotations.facts] == [written]
