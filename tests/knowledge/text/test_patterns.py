import random

import pytest

from relmark import InputError
from relmark.knowledge.text.patterns import PatternIndex, compile_pattern, escape, mark
from relmark.knowledge.text.records import Candidate, Mention


def candidate(text, head="Kelp", tail="Ada"):
    return Candidate(text, *(Mention(text.index(n), text.index(n) + len(n), n) for n in (head, tail)))


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("HEAD, founded by TAIL", "Kelp , Founded by Ada", True),
        ("HEAD founded by TAIL", "Ada founded by Kelp", False),
        ("TAIL (founded|set up) HEAD", "Ada set up Kelp.", True),
        ("TAIL *2 HEAD", "Ada one two Kelp", True),
        ("TAIL *2 HEAD", "Ada one two three Kelp", False),
        ("TAIL _ HEAD", "Ada Kelp", False),
        ("HEAD's TAIL", "Kelp’s Ada", True),
        ("HEAD \\( TAIL", "Kelp -LRB- Ada -RRB-", True),
        ("HEAD was? made", "Kelp made Ada", True),
        ("found", "Kelp founded Ada", False),
        ("head of", "Kelp of Ada", False),
        ("a.c", "Kelp abc Ada", False),
    ],
)
def test_matching(pattern, text, expected):
    assert bool(len(PatternIndex.of([candidate(text)]).find(pattern))) is expected


def naive_ends(parts, words, starts):
    for part in parts:
        if isinstance(part, int):
            starts = {s + skip for s in starts for skip in range(part + 1) if s + skip <= len(words)}
        elif isinstance(part, list):
            starts = {end for option in part for end in naive_ends(option, words, starts)}
        else:
            starts = {s + 1 for s in starts if words[s : s + 1] == [part]}
    return starts


def test_the_index_agrees_with_a_naive_matcher():
    rng, vocabulary = random.Random(0), [*"abcd", "(", "*", "$", "\\"]

    def parts(depth):
        makers = [lambda: rng.choice([*vocabulary, "HEAD", "TAIL"])] * 3 + [lambda: rng.randint(1, 3)]
        makers += [lambda: [parts(depth - 1), parts(depth - 1)]] * bool(depth)
        return [rng.choice(makers)() for _ in range(rng.randint(1, 3))]

    def written(part):
        if isinstance(part, list):
            return "(" + "|".join(" ".join(map(written, option)) for option in part) + ")"
        return f"*{part}" if isinstance(part, int) else escape(part)

    texts = [" ".join(rng.sample([*rng.choices(vocabulary, k=5), "Kelp", "Ada"], 7)) for _ in range(60)]
    candidates = list(map(candidate, texts))
    index = PatternIndex.of(candidates)
    for _ in range(300):
        pattern = parts(2)
        expected = [i for i, c in enumerate(candidates) if naive_ends(pattern, mark(c), set(range(8)))]
        assert index.find(" ".join(map(written, pattern))).tolist() == expected


def test_a_pattern_that_would_make_a_backtracker_hang_finishes():
    index = PatternIndex.of([candidate("Kelp " + "a " * 5000 + "Ada")])
    assert not len(index.find("HEAD" + " * a" * 30 + " HEAD"))


@pytest.mark.parametrize(
    "pattern", ["", "(a", "a)", "a||b", "? a", "*99", "(" * 50 + "a" + ")" * 50, "a " * 2000]
)
def test_malformed_patterns_are_refused(pattern):
    with pytest.raises(InputError):
        compile_pattern(pattern)
