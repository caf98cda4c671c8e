import itertools
import random
import unicodedata

import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.formats.spans import check_span, closest_pair, occurrences, token_span

TEXT = "Zoë 🐟 said Ada Voss left Norby , and Voss's dog too"


@pytest.mark.parametrize(
    ("pos", "hint"),
    [
        ((11, 18), "include the end"),
        ((12, 20), "count from 1"),
        ((3, 5), "count tokens"),
        ((15, 23), "count bytes"),
        ((25, 30), "count from 0"),
        ((19, 11), "count from 0"),
        ((-3, 5), "count from 0"),
        ((11, 99), "count from 0"),
    ],
)
def test_offsets_that_do_not_fit_get_a_hint(pos, hint):
    with pytest.raises(InputError, match=hint):
        check_span(TEXT, None, *pos, "Ada Voss", "head")


@pytest.mark.parametrize(("pos", "hint"), [((3, 4), "include the end"), ((11, 19), "count characters")])
def test_token_offsets_that_do_not_fit_get_a_hint(pos, hint):
    with pytest.raises(InputError, match=hint):
        check_span(TEXT, TEXT.split(), *pos, "Ada Voss", "head")


@pytest.mark.parametrize(("pos", "name"), [((37, 41), "Ada Voss"), ((11, 19), "Q42"), ((25, 28), "nor")])
def test_a_name_may_differ_from_its_mention(pos, name):
    assert check_span(TEXT, None, *pos, name, "head") == pos


@pytest.mark.parametrize(
    ("text", "name", "spans"),
    [
        ("Canada and Ada", "Ada", [(11, 14)]),
        ("Canada", "ada", []),
        ("new_york or york", "york", [(12, 16)]),
        ("new_york", "New York", [(0, 8)]),
        ("us and US", "US", [(7, 9)]),
        ("İİ ß Ada\u00a0O’Neil", "ada o'neil", [(5, 15)]),
        (unicodedata.normalize("NFD", "Zoë left"), "ZOË", [(0, 4)]),
        ("Zoë left", unicodedata.normalize("NFD", "Zoë"), [(0, 3)]),
        ("他在北京工作", "北京", [(2, 4)]),
        ("port_norby air terminal", "port_norby_air_terminal", []),
    ],
)
def test_names_are_found_as_whole_words(text, name, spans):
    assert occurrences(text, name) == spans


def test_closest_pair_agrees_with_trying_all():
    rng = random.Random(0)
    for _ in range(500):
        heads, tails = (
            [(s, s + size) for s in sorted(rng.sample(range(30), rng.randint(1, 4)))] for size in (3, 7)
        )
        gaps = [(max(h[0] - t[1], t[0] - h[1]), h, t) for h, t in itertools.product(heads, tails)]
        apart = [gap for gap in gaps if gap[0] >= 0]
        assert closest_pair(heads, tails) == (min(apart)[1:] if apart else (heads[0], tails[0]))


def test_tokens_to_characters_and_back():
    rng = random.Random(0)
    for _ in range(300):
        tokens = rng.choices(["a", "two words", "é", "-LRB-"], k=rng.randint(1, 8))
        start, end = sorted(rng.sample(range(len(tokens) + 1), 2))
        text = " ".join(tokens)
        span = check_span(text, tokens, start, end, "", "head")
        assert text[slice(*span)] == " ".join(tokens[start:end])
        assert token_span(tokens, span) == (start, end)
