import random

from relmark.knowledge.text.records import Candidate, Mention
from relmark.neural.pretrained.window import window


def names(part):
    return part.text[slice(*part.head)], part.text[slice(*part.tail)]


def test_treebank_spacing_and_escapes_are_undone(candidate):
    part = window(candidate("{Ada} 's firm -LRB- [Acme] -RRB- , it seems ."), 12)
    assert part.text == "Ada's firm (Acme), it seems."
    assert names(part) == ("Acme", "Ada")


def test_a_long_text_is_cut_around_and_between_the_mentions(candidate):
    filler = "word " * 5000
    part = window(candidate(f"{filler}[Acme] was {filler}by {{Ada}} {filler}"), 2)
    assert part.text == f"word word Acme was {'word ' * 5}... {'word ' * 5}by Ada word word"


def test_a_text_with_no_spaces_is_bounded_too(candidate):
    assert len(window(candidate("x" * 9999 + "[a]" + "y" * 9999 + "{b}" + "z" * 9999), 2).text) < 1000


def test_any_two_spans_keep_their_words_even_when_nested():
    draw, text = random.Random(0), " ".join(f"w{number:02}" for number in range(60))
    for _ in range(300):
        starts = [draw.randrange(55) * 4 for _ in range(2)]
        spans = [(start, start + 4 * draw.randint(1, 4) - 1) for start in starts]
        head, tail = (Mention(start, end, text[start:end]) for start, end in spans)
        assert names(window(Candidate(text, head, tail), 3)) == (head.name, tail.name)
