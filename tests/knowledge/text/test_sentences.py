import random

import pytest

from relmark.knowledge.text.sentences import split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "Mr. Voss met A. B. Lund and Gen. Roake.| They left.",
        "U.S. troops and U.S. Navy ships came.| So did St. Louis.",
        "She moved to the U.S.| He stayed.",
        "Ada Voss of Norby , Calif. , said so .| '' It is late , '' she said .",
        "'' It is late . ''| She left .",
        '"Why?" Ms. Voss asked.| "Because!"| Then she left.',
        "Yahoo! Inc. rose 3.5 percent on Jan. 4.| Others fell.",
        "-LRB- It was not clear . -RRB-",
        "He was ill.| Doctors came.",
        "Norby, Ill. Mayor Bo Lund waited . . . Nobody came.",
        "A headline|\r\n \r\nA line that was\nwrapped.|\nÉmile read it.",
        "lower-cased text . stays whole .",
    ],
)
def test_cuts(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in split_sentences(text)] == [part.strip() for part in marked.split("|")]


def test_nothing_but_space_is_lost():
    rng = random.Random(0)
    pieces = ["Mr", "It", "a", ".", ". ", "?", " ", "\n", "''", '"', "-RRB-", "\u00a0"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 12)))
        sentences = [text[a:b] for a, b in split_sentences(text)]
        assert all(sentence and sentence == sentence.strip() for sentence in sentences)
        assert "".join("".join(sentences).split()) == "".join(text.split())
