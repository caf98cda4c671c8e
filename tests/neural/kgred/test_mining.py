import random

import pytest

from relmark.knowledge.text.patterns import PatternIndex, mark
from relmark.neural.kgred.mining import as_pattern, common_body, mine, near_mentions


def test_a_common_body_matches_both_of_its_sentences(candidate):
    draw, vocabulary, found = random.Random(0), ["of", "the", "by", "(", "*", "_", "?", "|", "\\", "'s"], 0
    for _ in range(300):
        pair = [
            candidate(f"[A] {' '.join(draw.choices(vocabulary, k=draw.randrange(7)))} {{B}}") for _ in "ab"
        ]
        if body := common_body(*(near_mentions(mark(one), set()) for one in pair)):
            found += 1
            pattern = as_pattern(body, {word: [word] for word, _ in body})
            assert PatternIndex.of(pair).find(pattern).tolist() == [0, 1], pattern
    assert found > 50


def mined(candidates):
    return {
        pattern: rows.tolist() for pattern, rows in mine(candidates, PatternIndex.of(candidates), 50).items()
    }


def test_forms_of_a_word_share_a_body(candidate):
    texts = ["[A] often causes {B}", "[C] caused much {D}", "{E} hates [F]"]
    assert mined([candidate(text) for text in texts]) == {"HEAD *4 (caused|causes) *4 TAIL": [0, 1]}


@pytest.mark.parametrize("other", ["[C] never owned {D}", "{C} owned [D]"])
def test_negated_and_reversed_sentences_make_no_body_together(candidate, other):
    assert mined([candidate("[A] once owned {B}"), candidate(other)]) == {}
