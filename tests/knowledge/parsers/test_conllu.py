from pathlib import Path

import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.parsers.conllu import format_conllu, read_conllu

EXAMPLE = Path(__file__).parents[3] / "example" / "parses.conllu"


def word(id, form, head="_", arc="_", misc="_"):
    return "\t".join(map(str, (id, form, "_", "_", "_", "_", head, arc, "_", misc)))


def read(*lines):
    [(text, parse, _, _)] = read_conllu(lines, "a.conllu")
    return text, [text[start:end] for start, end in zip(parse.starts, parse.ends, strict=True)], parse


def test_ranges_empty_nodes_spaces_and_two_roots_without_a_text():
    text, forms, parse = read(
        word("1-2", "Don't"),
        word(1, "Do", 3, "aux"),
        word(2, "n't", 3, "advmod"),
        word(3, "pay", 0, "root"),
        word("3.1", "it"),
        word(4, "2 999", 0, "root", "SpaceAfter=No") + "\r\n",
        word(5, "!", 4, "punct"),
    )
    assert text == "Don't pay 2 999!"
    assert forms == ["Do", "n't", "pay", "2 999", "!"]
    assert parse.heads == [2, 2, -1, -1, 3]
    assert parse.lemmas[:2] == ["do", "not"]


def test_words_that_are_no_piece_of_their_token_share_it():
    assert read(word("1-2", "won't"), word(1, "will"), word(2, "not"))[1] == ["won't", "won't"]


def test_escaped_forms_match_plain_text():
    assert read("# text = (a=b", word(1, "-LRB-"), word(2, "a=b"))[1] == ["(", "a=b"]


@pytest.mark.parametrize(
    "marks", ["B-PER I-PER B-PER O", "B-PERSON E-PERSON S-PERSON S-DATE", "PER PER U-PER O"]
)
def test_entities(marks):
    rows = zip(("Ada", "Voss", "Bo", "today"), marks.split(), strict=True)
    parse = read(*(word(n, form, misc=f"a=b|ner={mark}") for n, (form, mark) in enumerate(rows, 1)))[2]
    assert parse.entities == [(0, 8, "PER"), (9, 11, "PER")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 b b X _ _ 1 dep _ _", "10 columns"),
        (word(1, "b"), "expected word 2"),
        (word(2, "b", 7), "head '7'"),
        (word(2, "b", "one"), "head 'one'"),
        (word(2, "c", 1), "not what comes next"),
        (word(2, "b", 1, "pobj"), "Universal Dependencies"),
    ],
)
def test_faults_name_their_line(line, cause):
    with pytest.raises(InputError, match=f"a.conllu:3: .*{cause}"):
        read("# text = a b", word(1, "a", 0), line)


def test_writing_what_was_read_gives_the_same_file():
    content = EXAMPLE.read_text("utf-8")
    sentences = list(read_conllu(content.split("\n"), "example"))
    assert "".join(format_conllu(text, parse, notes) for text, parse, _, notes in sentences) == content
    assert content.split("\n")[sentences[1][2].line - 1] == "# sent_id = 2"
