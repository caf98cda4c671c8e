import random

import pytest

from relmark.knowledge.parsers.words import MAX_PARSED_WORDS, MAX_PIECE_WORDS, parse_in_pieces, split_words
from relmark.knowledge.text.parse import Parse


@pytest.mark.parametrize(
    "text",
    [
        "Mr. O'Hare’s co-founder didn't pay AT&T $2,999.50 (in Norby, Calif.), she said.",
        "  Mr.\u00a0O'Hare 's co-founder did n't pay\tAT&T $ 2,999.50 "
        "-LRB- in Norby , Calif. -RRB- , she said .\n",
    ],
)
def test_print_and_tokenised_text_give_the_same_words(text):
    wanted = "Mr. O'Hare 's co-founder did n't pay AT&T $ 2,999.50 ( in Norby , Calif. ) , she said ."
    assert split_words(text).forms == wanted.split()


def test_lower_cased_text_gets_its_capitals_back():
    words = split_words("the founder , ada q. voss , does n't live in new york .")
    assert " ".join(words.forms) == "The founder , Ada Q. Voss , does n't live in New York ."


def test_words_cover_the_text_in_order():
    rng = random.Random(0)
    pieces = ["a", "İ", "Mr.", "n't", "'s", "-LRB-", "``", "\\/", " ", "\u00a0", "-", "1", ".", "co-", "😀"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 10)))
        words = split_words(text)
        assert "".join(text[a:b] for a, b in zip(words.starts, words.ends, strict=True)) == "".join(
            text.split()
        )


def test_a_long_text_reaches_the_model_in_bounded_pieces():
    seen = []

    def chains(pieces):
        sizes = [len(piece.forms) for piece in pieces]
        seen.extend(sizes)
        return [Parse([], [], ["w"] * n, ["NOUN"] * n, [*range(-1, n - 1)], ["dep"] * n, []) for n in sizes]

    empty, long = parse_in_pieces([" ", "Ada knew , " * MAX_PARSED_WORDS], chains)
    assert empty.heads == []
    assert min(seen) > 0 and max(seen) <= MAX_PIECE_WORDS and sum(seen) == MAX_PARSED_WORDS
    assert {len(column) for column in long[:6]} == {3 * MAX_PARSED_WORDS}
    assert long.heads[:MAX_PARSED_WORDS].count(-1) == 1
    assert set(long.heads[MAX_PARSED_WORDS:]) == {-1}
