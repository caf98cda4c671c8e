import json
import subprocess
import sys
import textwrap
import unicodedata
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.formats import read_records

SHARED = Path(__file__).parents[4] / "shared"
TEXT = "Zoë Voss founded Kelp Labs ."
TOKENS = TEXT.split()
ROW = {"text": TEXT, "h": {"name": "Kelp Labs", "pos": [17, 26]}, "t": {"name": "Zoë Voss", "pos": [0, 8]}}
LABELLED = ROW | {"relation": "founder"}
TOKEN_ROW = {"token": TOKENS, "h": {"name": "kelp labs", "pos": [3, 5]}, "t": {"pos": [0, 2]}}
TACRED = {
    "token": TOKENS,
    "subj_start": 3,
    "subj_end": 4,
    "obj_start": 0,
    "obj_end": 1,
    "relation": "founder",
}
WRENCH = {"text": TEXT, "entity1": "Kelp Labs", "entity2": "Zoë Voss", "span1": [17, 26], "span2": [0, 8]}
TAGGED = "<e2>Zoë Voss</e2> founded <e1>Kelp Labs</e1> ."
MENTIONS = [{"em1Text": "Kelp Labs", "em2Text": "Zoë Voss", "label": "founder"}]

LIBRARIES = ("pyoxigraph", "python_calamine", "selectolax", "pypdfium2", "mammoth")
SAMPLES = {
    "opennre": LABELLED,
    "opennre in an array": [LABELLED],
    "opennre indented": json.dumps(LABELLED, indent=2),
    "opennre in a fence": f"```json\n{json.dumps(LABELLED)}\n```\n",
    "opennre tokens": TOKEN_ROW | {"relation": "founder"},
    "opennre tokens beside text": TOKEN_ROW | {"text": "Zoë Voss founded Kelp Labs.", "relation": "founder"},
    "opennre text beside tokens": LABELLED | {"token": TOKENS},
    "opennre names alone": LABELLED | {"h": "kelp_labs", "t": {"name": "ZOE VOSS"}},
    "tacred": [TACRED],
    "fewrel": {
        "founder": [{"tokens": TOKENS, "h": ["kelp labs", "Q1", [[3, 4]]], "t": ["zoë voss", "Q2", [[0, 1]]]}]
    },
    "semeval": f'7\t"{TAGGED}"\r\nfounder\r\nComment: none\r\n\r\n',
    "riedel tab": "m.01\tm.02\tKelp_Labs\tZoë_Voss\tfounder\tZoë_Voss founded Kelp_Labs .\t###END###\n",
    "riedel space": "m.01 m.02 Kelp_Labs Zoë_Voss founder Zoë_Voss founded Kelp_Labs . ###END###\n",
    "cotype": {"sentText": TEXT + "\r\n", "relationMentions": MENTIONS},
    "casrel": [{"text": TEXT, "triple_list": [["Kelp Labs", "founder", "Zoë Voss"]]}],
    "wrench": {"0": {"label": "founder", "data": WRENCH, "weak_labels": [-1]}},
    "table of names": f"Sentence;Subject;Object;Label\n{TEXT};Kelp Labs;Zoë Voss;founder\n",
    "table of offsets": f"text,h_start,h_end,t_start,t_end,relation\n{TEXT},17.0,26,0,8,founder\n",
    "table of spans": f"text\th_pos\tt_pos\trelation\n{TEXT}\t[17, 26]\t(0, 8)\tfounder\n",
    "table of tags": f"sentence,relation\n{TAGGED},founder\n",
    "flat json": {"sentence": TEXT, "head": "Kelp Labs", "tail": "Zoë Voss", "label": "founder"},
}


def gist(source, **options):
    return [(r.text, r.head[:2], r.tail[:2], r.relations) for r in read_records(source, **options)]


def faults(source):
    found = []
    records = list(read_records(source, on_invalid=lambda error, raw: found.append((error, raw))))
    return records, found


EXPECTED = [(TEXT, (17, 26), (0, 8), ("founder",))]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_every_format_gives_the_same_candidate(save, name, mark):
    path = save(mark + save(SAMPLES[name]).read_bytes())
    assert gist(path) == EXPECTED
    [record] = read_records(path)
    [again] = read_records([record.fields])
    assert (again.head[:2], again.tail[:2]) == (record.head[:2], record.tail[:2])
    assert record.distant == name.startswith(("riedel", "cotype"))


def test_tables_in_memory_and_parquet(tmp_path):
    flat = {"text": TEXT, "head": "Kelp Labs", "tail": "Zoë Voss", "relation": "founder"}
    for row in (LABELLED, flat, TACRED):
        table = pa.Table.from_pylist([row])
        pq.write_table(table, tmp_path / "rows")
        for source in ([row], table, table.to_pandas(), tmp_path / "rows"):
            assert gist(source) == EXPECTED


def test_a_frame_keeps_its_other_columns_as_plain_values():
    frame = pd.DataFrame(
        {"id": [1, None], "text": ["One.", "Two."], "day": pd.to_datetime(["2020-01-02", None])}
    )
    assert [(r.id, r.fields) for r in read_records(frame)] == [
        ("1", {"day": "2020-01-02 00:00:00"}),
        (None, {"day": None}),
    ]


def test_the_callers_rows_are_left_alone():
    row = {"text": TEXT, "h": {"name": "Kelp Labs"}, "t": {"name": "Zoë Voss"}}
    [record] = read_records([row])
    assert record.fields == ROW and "pos" not in row["h"]


def test_opennre_fields_are_kept_as_given(save):
    row = {"id": 7, "fold": [1, {"a": None}]} | LABELLED | {"correct": False, "probability": 0.25}
    [record] = read_records(save(row))
    assert (record.id, record.correct, record.fields) == (7, False, row)


def test_a_blank_verdict_is_not_an_example(save):
    sheet = "text,head,tail,relation,correct\n" + "".join(
        f"{TEXT},Kelp Labs,Zoë Voss,founder,{word}\n" for word in ("YES", "0", "", "perhaps")
    )
    records, [(error, _)] = faults(save(sheet))
    assert [(r.relations, r.correct) for r in records] == [
        (("founder",), True),
        (("founder",), False),
        ((), None),
    ]
    assert error.location.line == 5 and "perhaps" in error.cause


def test_freebase_ids_make_labels_distant_unless_people_judged_them():
    row = LABELLED | {"h": ROW["h"] | {"id": "m.0abc"}}
    distant, judged = read_records([row, row | {"anno_relation_list": ["owner", "founder"]}])
    assert distant.distant and not judged.distant
    assert judged.relations == ("owner", "founder")


def test_riedel_keeps_the_users_text_and_spaces_the_names(save):
    [record] = read_records(save(SAMPLES["riedel tab"]))
    assert record.fields["text"] == "Zoë_Voss founded Kelp_Labs ."
    assert record.head.name == "Kelp Labs"


def test_triples_are_grouped_by_pair():
    triples = [
        ["Kelp Labs", "/a/b/c", "Zoë Voss"],
        ["Zoë Voss", "/a/b/d", "Kelp Labs"],
        ["Kelp Labs", "/a/b/e", "Zoë Voss"],
    ]
    records = list(
        read_records([{"id": "s", "text": TEXT, "triple_list": triples}, {"text": "Hi.", "triple_list": []}])
    )
    assert [(r.id, r.relations, r.distant) for r in records] == [
        ("s-1", ("/a/b/c", "/a/b/e"), True),
        ("s-2", ("/a/b/d",), True),
        (None, (), False),
    ]


def test_wrench_names_its_labels(save):
    save({"0": "other", "1": "founder"}, "label.json")
    path = save({"a": {"label": 1, "data": WRENCH}, "b": {"label": 2, "data": WRENCH}})
    [record], [(error, _)] = faults(path)
    assert (record.id, record.relations) == ("a", ("founder",)) and "label.json" in error.cause


def test_semeval_without_labels_with_inner_quotes_and_glued_tags(save):
    lines = '1\t"A "hot"<e1>cup</e1>s of<e2> tea</e2>."\n2\t"No <e1>tail</e1>."\n3\t"<e1>a</e1> <e2>b</e2>"\n'
    records, [(error, raw)] = faults(save(lines))
    assert [(r.id, r.text, r.head.name, r.tail[:2], r.relations) for r in records] == [
        ("1", 'A "hot"cups of tea.', "cup", (15, 18), ()),
        ("3", "a b", "a", (2, 3), ()),
    ]
    assert (error.location.line, raw) == (2, '2\t"No <e1>tail</e1>."')


def test_tacred_brings_its_parse():
    parsed = TACRED | {
        "stanford_pos": ["NNP", "NNP", "VBD", "NNP", "NNPS", "."],
        "stanford_head": [2, 3, 0, 5, 3, 3],
        "stanford_deprel": ["compound", "nsubj", "ROOT", "compound", "dobj", "punct"],
        "stanford_ner": ["PERSON", "PERSON", "O", "ORGANIZATION", "ORGANIZATION", "O"],
    }
    [record], [(error, _)] = faults([parsed, parsed | {"stanford_head": [2, 0]}])
    assert record.parse.heads == [1, 2, -1, 4, 2, 2] and record.parse.arcs[4] == "obj"
    assert record.parse.entities == [(0, 8, "PER"), (17, 26, "ORG")]
    assert "one entry for each" in error.cause


def test_a_bad_conllu_sentence_does_not_end_the_file(save):
    words = "1 Ada Ada PROPN _ _ 2 nsubj _ _\n2 left leave VERB _ _ 0 root _ _\n\n"
    good = "# sent_id = s\n" + words.replace(" ", "\t")
    records, [(error, _)] = faults(save(good + good.replace("2\tleft", "9\tleft") + good))
    assert [(r.id, r.text, r.parse.heads) for r in records] == [("s", "Ada left", [1, -1])] * 2
    assert error.location.line == 7


@pytest.mark.parametrize(
    "lines",
    [
        ["Text, images and sound were sold.", "text", "[1] Ada left.", "# 1 hit"],
        ["[Applause] Thank you.", '"Yes," she said,\tand left.'],
        ["ada voss founded kelp labs in norby last year", "bo lund left kelp labs for tide in the spring ."],
        ["Ada Voss Founds Kelp Labs In A Shed In Norby", "Bo Lund Leaves Kelp Labs For Tide Holdings Inc."],
        ["One\u2028line.", "Another."],
        ["Bo left.", "They argued over tone, text, head, and tail.", "Then, at last, in May, he came back."],
        ["Bo left.", "Paragraph\t4", "He came back."],
        ["Bo left.", "Sentence\tRemarks", "He came back.", "He stayed."],
        ["Mind, body, subject", "Bo left.", "He came back."],
        ["<unk> said that a < b.", "It is <b>so</b>.", "Bo left.", "He came back.", "He stayed."],
    ],
)
def test_plain_text_is_one_record_a_line(save, lines):
    records = list(read_records(save("\r\n\r\n".join(lines[:1]) + "\r\n" + "\n".join(lines[1:]))))
    assert [(r.text, r.location.line, r.head) for r in records] == [
        (t, n, None) for n, t in enumerate(lines, 1)
    ]
    assert [r.text for r in read_records(lines)] == lines


def test_wrapped_paragraphs_are_joined(save):
    paragraph = " ".join(["Years after the storm, Ada Voss, who had left the coast, founded Kelp Labs."] * 4)
    path = save("Kelp\n\n" + "\n\n".join([textwrap.fill(paragraph, 60)] * 2))
    assert [r.text for r in read_records(path)] == ["Kelp", paragraph, paragraph]
    assert len(list(read_records(path, format="text"))) == 13


def test_a_table_of_raw_text_keeps_its_columns(save):
    [record] = read_records(save('ID,Subject,Body\n7,Hello,"One.\nTwo."\n', "mail.csv"))
    assert (record.id, record.text, record.head, record.fields) == (
        "7",
        "One.\nTwo.",
        None,
        {"Subject": "Hello"},
    )


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("a,b\n1,2\n", "x.csv", "no column is named text"),
        (
            "Bo left.\ntext\tid\nHe came back.\t1\n",
            "x.txt",
            "(?s)line 1 above.*--format table or --format text",
        ),
        ("Bo left.\nContent\nHe came back.\n", "x.csv", "may be a header"),
        ("Bo <b>left</b>.<br />He came back.\n", "x.txt", "full of HTML tags"),
        ("text,Text\na,b\n", "x.csv", "two columns"),
        pytest.param("text" + ",a" * 30_000 + "\nb\n", "x.csv", "two columns", id="30,000 columns"),
        ("text,head,tial\nAda left,Ada,left\n", "x.csv", "tail has neither"),
        ("{'text': 'Ada'}\n", "x.txt", "double quotes"),
        ({"words": "Ada"}, "x.json", "no column is named text"),
        ([TACRED | {"obj_end": 6}], "x.json", "include the end"),
        (ROW | {"correct": True}, "x.json", "names no relation"),
        (TOKEN_ROW | {"text": TEXT, "h": {"pos": [3, 5]}}, "x.json", "could count either"),
        ([{"annotation_id": 1, "annotator": 1, "text": TEXT}], "x.json", "export full JSON"),
    ],
)
def test_faults_name_their_cause_and_place(save, content, name, message):
    with pytest.raises(InputError, match=message) as caught:
        list(read_records(save(content, name)))
    assert caught.value.location.file.endswith(name) and caught.value.location.line


def test_bad_rows_are_handed_over_and_reading_goes_on(save):
    bad = ["{broken", "[1]", json.dumps({"text": TEXT}), json.dumps(ROW | {"t": {"name": "Bo"}})]
    records, found = faults(
        save("\n".join([bad[0], json.dumps(ROW), "", *bad[1:], json.dumps(ROW)]), "x.jsonl")
    )
    assert [r.location.line for r in records] == [2, 7]
    assert [(error.location.line, raw) for error, raw in found] == list(zip([1, 4, 5, 6], bad, strict=True))


def test_the_format_can_be_named(save):
    path = save(SAMPLES["table of tags"])
    assert gist(path, format="CSV") == EXPECTED
    assert [r.head for r in read_records(path, format="text")] == [None, None]
    with pytest.raises(InputError, match="Did you mean tacred"):
        gist(path, format="tacerd")


def region(name, start, end):
    return {
        "id": name,
        "type": "labels",
        "value": {"start": start, "end": end, "text": TEXT[start:end], "labels": ["X"]},
    }


def marked(*labels, direction="right", **more):
    link = {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction, "labels": list(labels)}
    return {"result": [region("a", 17, 26), region("b", 0, 8)] + [link] * bool(labels), **more}


@pytest.mark.parametrize(
    ("annotations", "verdicts"),
    [
        ([marked("founder")], [(17, "founder", True)]),
        ([marked()], [(17, "founder", False)]),
        ([marked("owner")], [(17, "founder", False), (17, "owner", True)]),
        ([marked("founder", direction="left")], [(17, "founder", False), (0, "founder", True)]),
        ([marked("founder", direction="bi")], [(17, "founder", True), (0, "founder", True)]),
        ([marked(was_cancelled=True)], []),
        ([marked(), marked("founder")], [(17, "founder", True)]),
        ([marked(ground_truth=True), marked("founder")], [(17, "founder", False)]),
        ([], [(17, "founder", None)]),
    ],
)
def test_label_studio_annotations_become_verdicts(save, annotations, verdicts):
    task = {"data": {"text": TEXT}, "annotations": annotations, "predictions": [marked("founder")]}
    records = list(read_records(save([task])))
    assert [(r.head.start, *r.relations, r.correct) for r in records] == verdicts
    assert all(r.distant == (r.correct is None) for r in records)


@pytest.mark.parametrize(
    ("before", "counted"), [("🐟🐟 ", 3), ("🐟🐟 ", 5), ("a\r\nb\r\n", 4), ("a\r\nb\r\n", 6), ("🐟\r\n", 3)]
)
@pytest.mark.parametrize("quoted", [True, False])
def test_label_studio_may_count_emoji_and_line_ends_either_way(before, counted, quoted):
    annotation = marked("founder")
    for value in (result["value"] for result in annotation["result"][:2]):
        value |= {"start": value["start"] + counted, "end": value["end"] + counted}
        value["text"] = value["text"] if quoted else None
    [record] = read_records([{"data": {"story": before + TEXT}, "annotations": [annotation]}])
    assert [record.text[start:end] for start, end, *_ in (record.head, record.tail)] == [
        "Kelp Labs",
        "Zoë Voss",
    ]


def test_a_documents_own_columns_give_way_to_those_of_its_rows(save):
    [record] = read_records(save("text,line,offset,own_line,day\nBo left.,Red,+2,x,Mon\n", "x.csv"))
    assert record.fields == {"own_own_line": "Red", "own_offset": "+2", "own_line": "x", "day": "Mon"}


def test_reading_json_loads_nothing_heavy(save):
    script = "import sys, relmark.knowledge.formats as r; [*r.read_records(sys.argv[1])]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, save(ROW)], text=True).split()
    assert "orjson" in loaded and {"pyarrow", "numpy", "pandas", *LIBRARIES}.isdisjoint(loaded)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the sample files")
def test_real_samples():
    def letters(text):
        return [c for c in unicodedata.normalize("NFD", text.lower()) if c.isalnum()]

    for path in (SHARED / "data/formats").iterdir():
        records = list(read_records(path))
        assert len(records) >= 40
        for record in records:
            for start, end, name, _ in (record.head, record.tail):
                assert letters(record.text[start:end]) == letters(name)
