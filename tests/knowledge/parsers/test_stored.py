from pathlib import Path

import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.parsers import choose_parser

PARSES = Path(__file__).parents[3] / "example" / "parses.conllu"


def test_a_sentence_is_found_however_it_is_spaced(tmp_path):
    saved = tmp_path / "windows.conllu"
    saved.write_text(PARSES.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    texts = [
        "Henrik Salo was born in Greyhaven in 1931.",
        " Henrik\u00a0Salo was born  in Greyhaven in 1931 .",
    ]
    plain, spaced = choose_parser(stored=saved).parse(texts)
    assert plain[2:6] == spaced[2:6]
    assert [texts[1][a:b] for a, b in zip(spaced.starts, spaced.ends, strict=True)] == texts[1].split()
    assert spaced.entities[0] == (1, 12, "PER")


def test_a_missing_sentence_is_named():
    with pytest.raises(InputError, match=r"parses\.conllu: has no parse of 'Bo left\.'"):
        choose_parser(stored=PARSES).parse(["Bo left."])


def test_a_form_may_end_in_a_space(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_text("1\tAda \t_\tPROPN\t_\t_\t2\tnsubj\t_\t_\n2\tleft\t_\tVERB\t_\t_\t0\troot\t_\t_\n")
    (parse,) = choose_parser(stored=path).parse(["Ada left"])
    assert (parse.starts, parse.ends) == ([0, 4], [3, 8])
